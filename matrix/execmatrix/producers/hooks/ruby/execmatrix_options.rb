# Every Ruby loads this. It puts our listener back after `rake SPEC_OPTS=...` has replaced it.
if ENV["EXECMATRIX_EVENTS"] && !ENV["SPEC_OPTS"].to_s.include?("execmatrix_rspec.rb")
  ENV["SPEC_OPTS"] = "--require #{File.dirname(__FILE__)}/execmatrix_rspec.rb #{ENV['SPEC_OPTS']}"
end
