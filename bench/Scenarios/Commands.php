<?php

declare(strict_types=1);

namespace QueuetyBench\Scenarios;

use Queuety\Queuety;
use QueuetyBench\Check;
use QueuetyBench\Contender;
use QueuetyBench\Lab;
use QueuetyBench\Row;
use QueuetyBench\Steps\EmptyJob;
use QueuetyBench\Steps\FailingStep;
use QueuetyBench\Stopwatch;
use QueuetyBench\Trials;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Site;
use WP_CLI;

/** Each command once, in a process that has booted, and then what the boot costs. */
final class Commands extends Trials {
	protected const SIZES = [ 'all' => [ 1 ] ];

	/** In order, each with a text that it must print. A `+` marks those that the peer lacks. */
	private const COMMANDS = [
		'status'                                     => 'Pending',
		'dispatch report --queue=later'              => 'Success',
		'list --format=json'                         => 'EmptyJob',
		'inspect {job}'                              => 'EmptyJob',
		'bury {job}'                                 => 'Success',
		'retry {job}'                                => 'Success',
		'delete {job}'                               => 'Success',
		'pause later'                                => 'Success',
		'resume later'                               => 'Success',
		'recover'                                    => 'Success',
		'metrics --format=json'                      => 'CountingStep',
		'log --workflow={done} --format=json'        => 'CountingStep',
		'discover {steps} QueuetyBench\Steps'        => 'EmptyJob',
		'schedule add report "--every=1 hour"'       => 'Success',
		'schedule list --format=json'                => 'report',
		'schedule run'                               => 'Success',
		'schedule remove report'                     => 'Success',
		'webhook add workflow.cancelled {url}'       => 'Success',
		'webhook list --format=json'                 => 'workflow.cancelled',
		'webhook remove 1'                           => 'Success',
		'workflow status {done}'                     => 'completed',
		'workflow list --format=json'                => 'counting',
		'workflow timeline {done} --format=json'     => 'step_completed',
		'workflow state-at {done} 1'                 => '"count": 2',
		'workflow artifacts {done} --format=json'    => 'report',
		'workflow artifact {done} report'            => 'tea',
		'workflow export {done} --output={file}'     => 'Success',
		'workflow replay {file}'                     => 'Success',
		'workflow rewind {done} 1'                   => 'Success',
		'workflow fork {done}'                       => 'Success',
		'workflow pause {done}'                      => 'Success',
		'workflow resume {done}'                     => 'Success',
		'workflow cancel {done}'                     => 'Success',
		'workflow retry {failed}'                    => 'Success',
		'+workflow extend-deadline {waits} --days=1' => 'Success',
		'+workflow signal {waits} go'                => 'Success',
		'workflow input {waits}'                     => 'Success',
		'workflow reject {waits}'                    => 'Success',
		'workflow approve {waits}'                   => 'Success',
		'+machine list --format=json'                => 'door',
		'+machine event {machine} push'              => 'Success',
		'+machine status {machine}'                  => 'open',
		'+machine timeline {machine} --format=json'  => 'push',
		'work --once'                                => '',
		'flush'                                      => 'Success',
		'retry-buried'                               => 'Success',
		'+workers --format=json'                     => '[]',
		'+restart'                                   => 'Success',
		'+doctor --format=json'                      => 'extension',
		'purge --older-than=1'                       => 'Success',
		'+log purge --older-than=1'                  => 'Success',
	];

	public function rows( Lab $lab ): iterable {
		yield from parent::rows( $lab );
		foreach ( [ 'queuety status' => 'Pending', 'option get home' => 'localhost' ] as $command => $text ) {
			$ms = static fn ( ?Contender $contender ): ?float => $contender?->afresh( static fn (): float => self::whole( $contender->site, $command, $text ) );
			yield new Row( "A whole process: wp $command", 1, $ms( $lab->native ), 'ms', $ms( $lab->peer ) );
		}
	}

	private static function whole( Site $site, string $command, string $text ): float {
		$watch   = new Stopwatch( 1 );
		$printed = $watch->each( $command, range( 1, 5 ), static fn (): string => $site->wp( ...explode( ' ', $command ) ) );
		Check::same( true, str_contains( end( $printed ), $text ), "presence of '$text'" );
		return $watch->laps[0]->ms;
	}

	protected function all( Stopwatch $watch ): void {
		$values = [
			'{done}'    => self::start( self::counting( 5 ), 1 )[0],
			'{failed}'  => self::start( self::counting( 1 )->then( FailingStep::class )->max_attempts( 1 ), 1 )[0],
			'{waits}'   => self::start( self::counting( 1 )->wait_for_approval()->must_complete_within( days: 1 ), 1 )[0],
			'{job}'     => Queuety::dispatch( EmptyJob::class )->on_queue( 'later' )->id(),
			'{machine}' => Queuety::machine( 'door' )->state( 'shut' )->on( 'push', 'open' )->state( 'open' )->on( 'push', 'shut' )->dispatch(),
			'{steps}'   => dirname( __DIR__ ) . '/Steps',
			'{file}'    => Scratch::path( 'export.json' ),
			// It is removed before anything is cancelled.
			'{url}'     => 'https://hooks.example.com/queuety',
		];
		Queuety::worker()->flush();
		Queuety::put_artifact( $values['{done}'], 'report', [ 'tea' ] );
		foreach ( self::COMMANDS as $command => $text ) {
			if ( '+' !== $command[0] || extension_loaded( 'queuety' ) ) {
				self::run( $watch, strtr( ltrim( $command, '+' ), $values ), $text, 1 );
			}
		}
	}

	/** Times a command inside this process, and insists that it prints a text. */
	public static function run( Stopwatch $watch, string $command, string $text, int $times ): void {
		$run    = static fn (): object => WP_CLI::runcommand( "queuety $command", [ 'launch' => false, 'return' => 'all', 'exit_error' => false ] );
		$result = $watch->again( 'wp queuety ' . preg_replace( '~ (--format=\w+|\S*[/\\\\]\S*|\d+\b)~', '', $command ), $run, $times );
		Check::same( true, str_contains( $result->stdout, $text ), "presence of '$text' in what `$command` printed: $result->stdout $result->stderr" );
	}
}
