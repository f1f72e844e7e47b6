<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

use RuntimeException;

/** A child process whose output goes to files. */
final class Process {
	/** @var list<self> */
	private static array $started = [];

	public readonly int $pid;
	private readonly string $stdout;
	private readonly string $stderr;
	private ?int $exit_code = null;
	/** @var resource */
	private $handle;

	/** @param list<string|int> $command */
	public function __construct( private readonly array $command, array $env = [] ) {
		$this->stdout    = Scratch::file();
		$this->stderr    = Scratch::file();
		$streams         = [ [ 'file', '/dev/null', 'r' ], [ 'file', $this->stdout, 'a' ], [ 'file', $this->stderr, 'a' ] ];
		$this->handle    = proc_open( array_map( strval( ... ), $command ), $streams, $pipes, null, $env + getenv() );
		$this->pid       = $this->poll()['pid'];
		self::$started[] = $this;
	}

	/** Kills every process started so far that still runs. */
	public static function kill_all(): void {
		foreach ( self::$started as $process ) {
			$process->kill();
		}
		self::$started = [];
	}

	/** The output of the latest processes, for a failure's message. */
	public static function report(): string {
		return implode( "\n", array_slice( self::$started, -6 ) );
	}

	public function is_running(): bool {
		return null === $this->exit_code && $this->poll()['running'];
	}

	/** Waits for the end. Death by a signal gives 128 plus its number, as in a shell. */
	public function exit_code( float $seconds = 60 ): int {
		Wait::until( fn () => ! $this->is_running(), "process $this->pid to end", $seconds, 0.002 );
		return $this->exit_code;
	}

	/** Waits for the end, insists on success and returns the standard output. */
	public function finish( float $seconds = 60 ): string {
		return 0 === $this->exit_code( $seconds ) ? $this->stdout() : throw new RuntimeException( "A command failed.\n$this" );
	}

	public function signal( int $signal ): self {
		if ( $this->is_running() ) {
			posix_kill( $this->pid, $signal );
		}
		return $this;
	}

	/** Signals its descendants too, as a terminal or an init system does. */
	public function signal_all( int $signal ): self {
		foreach ( $this->is_running() ? [ $this->pid, ...Pid::descendants( $this->pid ) ] : [] as $pid ) {
			posix_kill( $pid, $signal );
		}
		return $this;
	}

	/** Kills it with its descendants. It is frozen first, so that it cannot notice or replace them. */
	public function kill(): void {
		$this->signal( SIGSTOP )->signal_all( SIGKILL )->exit_code();
	}

	public function stdout(): string {
		return file_get_contents( $this->stdout );
	}

	public function stderr(): string {
		return file_get_contents( $this->stderr );
	}

	public function __toString(): string {
		$state = $this->is_running() ? 'running' : "exit $this->exit_code";
		return "[$this->pid, $state] " . implode( ' ', $this->command ) . "\n" . self::excerpt( $this->stdout() ) . self::excerpt( $this->stderr() );
	}

	private static function excerpt( string $output ): string {
		return strlen( $output ) > 2000 ? substr( $output, 0, 1000 ) . "\n[...]\n" . substr( $output, -1000 ) : $output;
	}

	/** PHP reports the exit status only once, so every look at the process goes through here. */
	private function poll(): array {
		$status = proc_get_status( $this->handle );
		if ( ! $status['running'] ) {
			$this->exit_code = $status['signaled'] ? 128 + $status['termsig'] : $status['exitcode'];
		}
		return $status;
	}
}
