<?php
// Our hook in PHPUnit. It asks for a JUnit log, or copies the user's, since there can be only one.
(static function () {
    $folder = getenv('EXECMATRIX_EVENTS');
    $words = $_SERVER['argv'] ?? [''];
    if (!$folder || !is_dir($folder) || !preg_match('/^phpunit[-\d.]*(\.phar)?$/', basename($words[0] ?? ''))) {
        return;
    }
    putenv('EXECMATRIX_EVENTS');
    unset($_ENV['EXECMATRIX_EVENTS'], $_SERVER['EXECMATRIX_EVENTS']);
    $name = uniqid('phpunit-' . getmypid());
    $ours = "$folder/$name.xml";
    $emit = static function (array $event) use ($folder, $name) {
        $line = json_encode($event, JSON_INVALID_UTF8_SUBSTITUTE) . "\n";
        @file_put_contents("$folder/$name.jsonl", $line, FILE_APPEND);
    };
    $option = static function (string $names) use ($words) {
        return preg_match_all("/\\0(?:$names)[=\\0]([^\\0]*)/", implode("\0", $words), $all) ? end($all[1]) : null;
    };
    $emit(['event' => 'start', 'runner' => 'phpunit', 'time' => microtime(true)]);
    $listing = '/^(-h$|--(help|version|(atleast|check)-|list-|(generate|migrate)-configuration|warm-coverage))/';
    if (preg_grep($listing, $words)) {
        return $emit(['event' => 'withdraw']);
    }

    $given = $option('-c|--configuration') ?? '.';
    $files = array_filter([$given, "$given/phpunit.xml", "$given/phpunit.dist.xml", "$given/phpunit.xml.dist"], 'is_file');
    $file = in_array('--no-configuration', $words) ? false : reset($files);
    $settings = $file ? preg_replace('/<!--.*?-->/s', '', (string) @file_get_contents($file)) : '';
    $log = $option('--log-junit');
    $base = getcwd();
    $element = '/<(?:junit|log(?=[^>]*type=.junit.))\s[^>]*?(?:outputFile|target)\s*=\s*(["\'])(.*?)\1/s';
    if ($log === null && !in_array('--no-logging', $words) && preg_match($element, $settings, $found)) {
        $log = html_entity_decode($found[2]);
        $base = dirname(realpath($file));
    }
    if ($log === null) {
        array_splice($_SERVER['argv'], 1, 0, ['--log-junit', $log = $ours]);
        $_SERVER['argc']++;
    }
    $log = substr($log, 0, 1) === '/' ? $log : "$base/$log";
    // PHPUnit empties the log when it opens it, and fills it at the end.
    $earlier = is_file($log) ? [filemtime($log), md5_file($log)] : null;
    preg_match_all('/stop-?on-?(\w+)(?:\s*=\s*.true|(?= |$))/i', implode(' ', $words) . " $settings", $stops);
    $stops = strtolower(implode(' ', $stops[1]));

    $pid = getmypid();
    register_shutdown_function(static function () use ($emit, $log, $ours, $earlier, $stops, $pid) {
        if (getmypid() !== $pid) {
            return;
        }
        $error = error_get_last();
        if ($error && $error['type'] & (E_ERROR | E_PARSE | E_COMPILE_ERROR)) {
            $emit(['event' => 'error', 'word' => 'fatal', 'message' => $error['message']]);
            return $emit(['event' => 'end']);
        }
        clearstatcache();
        $text = is_file($log) && $earlier !== [filemtime($log), md5_file($log)] ? file_get_contents($log) : '';
        if ($text && @file_put_contents($ours, $text)) {
            $emit(['event' => 'report', 'path' => basename($ours), 'format' => 'junit']);
            if ((preg_match('/failure|error|defect|risky|warning/', $stops) && preg_match('/<(failure|error|warning)\b/', $text))
                || (preg_match('/skipped|incomplete/', $stops) && strpos($text, '<skipped'))) {
                $emit(['event' => 'error', 'word' => 'fail-fast', 'message' => 'a stop-on setting']);
            }
            $emit(['event' => 'end']);
        }
    });
})();

if (get_cfg_var('execmatrix.auto_prepend_file')) {
    require get_cfg_var('execmatrix.auto_prepend_file');
}
