# Our listener in RSpec, which SPEC_OPTS loads. It hears what the formatters are told.
module ExecmatrixListener
  class << self
    def start(folder)
      @pid = Process.pid
      @file = File.open(File.join(folder, "rspec-#{@pid}-#{Time.now.to_f}.jsonl"), "a")
      @file.sync = true
      emit(event: "start", runner: "rspec", version: RSpec::Core::Version::STRING, time: Time.now.to_f)
      # A file that was required before this one has failed to load.
      emit(event: "error", word: "exception") if RSpec.world.non_example_failure
      RSpec::Core::Reporter.prepend(self)
      at_exit { emit(event: "end", exit: $!.is_a?(SystemExit) ? $!.status : $! ? 1 : 0) if @closed }
    end

    # Requiring json would settle its version before Bundler does.
    def emit(fields)
      pairs = fields.reject { |_, value| value.nil? }.map { |key, value| %("#{key}": #{json(value)}) }
      @file.write("{#{pairs.join(', ')}}\n") if Process.pid == @pid
    rescue IOError, SystemCallError
      nil
    end

    def json(value)
      return "{#{value.map { |key, flag| %("#{key}": #{!!flag}) }.join(', ')}}" if value.is_a?(Hash)
      return value.to_s unless value.is_a?(String)

      text = value.encode("UTF-8", invalid: :replace, undef: :replace).scrub
      %("#{text.gsub(/["\\\x00-\x1f]/) { |character| format('\u%04x', character.ord) }}")
    end

    def hear(event, notification)
      case event
      when :start then started
      when :example_started then began(notification.example)
      when :example_passed, :example_failed, :example_pending then ended(notification.example)
      when :close then closed
      end
    rescue StandardError => e
      emit(event: "error", word: "listener-error", message: e.inspect)
    end

    def started
      settings = RSpec.configuration
      options = { "dry-run" => settings.dry_run?, "rerun" => settings.only_failures? }
      emit(event: "start", runner: "rspec", options: options)
      groups = RSpec.world.example_groups.flat_map(&:descendants)
      @planned = groups.flat_map(&:filtered_examples)
      return unless settings.inclusion_filter.rules[:focus]

      (groups.flat_map(&:examples) - @planned).each { |example| result(example, "unfocused") }
    end

    # An example without a description gets its name only as it runs.
    def began(example)
      emit(event: "begin", test: example.full_description) unless example.metadata[:description].empty?
    end

    def ended(example)
      outcome = example.execution_result
      error = outcome.exception
      is_early = error && error.backtrace.to_a.any?(/run_before_(example|context_hooks)'/)
      result(example, outcome.pending_exception && !error ? "pending-failure" : outcome.status.to_s,
             phase: is_early ? "before" : nil, duration: [outcome.run_time.to_f, 0].max,
             message: error ? "#{error.class}: #{error.message.strip}" : outcome.pending_message)
    end

    def closed
      @planned.to_a.reject { |example| example.execution_result.status }.each do |example|
        result(example, example.execution_result.started_at ? "unfinished" : "unreached")
      end
      @planned = nil
      @closed = true
    end

    def result(example, word, facts = {})
      place = { file: example.metadata[:file_path], line: example.metadata[:line_number] }
      place.delete(:line) unless place[:line].to_i.positive?
      emit({ event: "result", test: example.full_description, word: word }.merge(place, facts))
    end
  end

  def notify(event, notification)
    ExecmatrixListener.hear(event, notification)
    super
  end

  def notify_non_example_exception(exception, context)
    ExecmatrixListener.emit(event: "error", word: "exception", message: "#{context} #{exception.message}")
    super
  end
end

begin
  folder = ENV.delete("EXECMATRIX_EVENTS")
  ExecmatrixListener.start(folder) if folder
rescue StandardError
  nil
end
