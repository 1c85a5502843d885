<?php

// Run each job as freshly compiled code, in a namespace of its own, because the public image has
// no pcntl_fork. Arguments: SCRIPT TOKEN. docs/workers.md has the protocol.

declare(strict_types=1);

namespace TriageLab\Worker;

use Fiber;
use PhpToken;

const MAX_MEMORY_BYTES = 256 * 2 ** 20;
const NAMESPACE_PLACEHOLDER = 'TriagelabJobNamespace';
const UNSUPPORTED_TOKENS = [
    T_EVAL, T_FINALLY, T_GLOBAL, T_INCLUDE, T_INCLUDE_ONCE, T_INLINE_HTML, T_NS_C, T_REQUIRE,
];
/** Names that change the process's state, run code at its exit, or reveal a job's namespace. */
const UNSUPPORTED_NAME = '/\A[\\\\\'"]?(?:\$_[A-Z]+|__destruct|Fiber|Reflection\w+'
    . '|(?:ob|pcntl|posix|register|set|spl_autoload|stream)_\w+|\w*srand|\w+_timezone_set'
    . '|chdir|class_alias|define|get_class|putenv|setlocale|strtok|umask'
    . '|mb_(?:detect_order|internal_encoding|language|substitute_character))[\'"]?\z/i';

final class Job
{
    /** @var array<string, true> */
    public static array $loadedPaths = [];
    public static string $namespace = '';
}

/** Return the code of $path as eval takes it. Exit if it cannot be isolated from other jobs. */
function translateFile(string $path): string
{
    $tokens = PhpToken::tokenize(file_get_contents($path));
    $tokens = array_values(array_filter($tokens, fn ($token) => !$token->isIgnorable()));
    $code = $root = '';
    $isInRequire = false;
    foreach ($tokens as $index => $token) {
        $nextText = fn (int $offset) => $tokens[$index + $offset]->text ?? '';
        $usesGlobal = $token->text === '$GLOBALS' && $nextText(2) !== "'argv'";
        $hasUnsupportedName = preg_match(UNSUPPORTED_NAME, $token->text);
        if ($usesGlobal || $hasUnsupportedName || $token->is(UNSUPPORTED_TOKENS)) {
            exit;
        }
        if ($token->is(T_NAMESPACE)) {
            $root = explode('\\', $nextText(1))[0];
        }
        $isOwnName = $token->is([T_NAME_QUALIFIED, T_NAME_FULLY_QUALIFIED, T_STRING])
            && explode('\\', ltrim($token->text, '\\'))[0] === $root;
        $code .= match (true) {
            $isOwnName => preg_replace('/\w/', NAMESPACE_PLACEHOLDER . '$0', $token->text, 1),
            $token->is(T_FILE) => var_export($path, true),
            $token->is(T_DIR) => var_export(dirname($path), true),
            // A fiber that is never resumed stops as exit does: no catch block sees it.
            $token->is(T_EXIT) => '\Fiber::suspend' . ($nextText(1) === '(' ? '' : '()'),
            $token->is(T_REQUIRE_ONCE) => 'eval(\TriageLab\Worker\takeCode(',
            $token->is(';') && $isInRequire => '));',
            default => $token->text,
        };
        $isInRequire = $token->is(T_REQUIRE_ONCE) || ($isInRequire && !$token->is(';'));
        // Adjacent tokens, such as the parts of a string, stay adjacent.
        $end = $token->pos + strlen($token->text);
        $code .= ($tokens[$index + 1]->pos ?? 0) === $end ? '' : "\n";
    }
    return $root === '' ? exit : $code;
}

/** Return the code of $path for the current job, or none if the job has already required it. */
function takeCode(string $path): string
{
    static $translations = [];
    if (isset(Job::$loadedPaths[$path = realpath($path)])) {
        return '';
    }
    Job::$loadedPaths[$path] = true;
    $translations[$path] ??= translateFile($path);
    return str_replace(NAMESPACE_PLACEHOLDER, Job::$namespace, $translations[$path]);
}

/** This function's scope stands for the global one, so it has no other variable. */
function runScript(): void
{
    $argv = &$GLOBALS['argv'];
    $argc = &$GLOBALS['argc'];
    eval(takeCode($argv[0]));
}

function writeMarker(string $marker): void
{
    fwrite(STDOUT, $marker);
    fwrite(STDERR, $marker);
}

function runJobs(string $script, string $token): void
{
    $lines = file('request', FILE_IGNORE_NEW_LINES);
    unlink('request');
    $initialSettings = ini_get_all(details: false);
    $fibers = [];
    foreach ($lines as $index => $line) {
        $arguments = [$script];
        $fileNames = [];
        foreach (array_filter(explode(' ', $line)) as $field) {
            [$name, $content] = explode(':', $field);
            if ($name === '') {
                $arguments[] = base64_decode($content);
            } else {
                file_put_contents($fileNames[] = $name, base64_decode($content));
            }
        }
        [$GLOBALS['argv'], $GLOBALS['argc']] = [$arguments, count($arguments)];
        [Job::$loadedPaths, Job::$namespace] = [[], "Job{$index}_"];
        clearstatcache();
        error_clear_last();
        writeMarker("$token<");
        $startTime = hrtime(true);
        $exitCode = ($fibers[] = new Fiber(runScript(...)))->start() ?? 0;
        $milliseconds = intdiv(hrtime(true) - $startTime, 1_000_000);
        $isUnchanged = ini_get_all(details: false) === $initialSettings;
        if (!is_int($exitCode) || !$isUnchanged || memory_get_peak_usage(true) > MAX_MEMORY_BYTES) {
            break;
        }
        writeMarker("$token>" . ($exitCode & 255) . " $milliseconds;");
        array_map(unlink(...), $fileNames);
        if (count(scandir('.')) > 2) {
            break;
        }
    }
}

runJobs($argv[1], $argv[2]);
