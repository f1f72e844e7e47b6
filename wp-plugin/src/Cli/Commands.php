<?php

declare(strict_types=1);

namespace Queuety\Cli;

use Queuety\Internal\Runtime;
use Queuety\Queuety;
use Queuety\WordPress\Host;

/** Registers the commands. Each is a public method, whose doc comment is its help and its synopsis. */
final class Commands {
	public static function register( Host $host ): void {
		$root = Queuety::cli_command();
		self::add_group(
			$root,
			'Runs and manages background jobs and workflows.',
			[
				new WorkerCommands( $host ),
				new QueueCommands(),
				new JobCommands(),
				new LogCommands(),
				new MigrateCommands(),
				new AdoptCommands(),
				new HealthCommands(),
			]
		);
		self::add_group( "$root schedule", 'Manages recurring jobs.', [ new ScheduleCommands() ] );
		self::add_group( "$root workflow", 'Inspects and steers workflows.', [ new WorkflowCommands(), new SignalCommands(), new HistoryCommands() ] );
		self::add_group( "$root machine", 'Inspects and steers state machines.', [ new MachineCommands() ] );
		self::add_group( "$root webhook", 'Manages the URLs that hear of outcomes.', [ new WebhookCommands() ] );
	}

	/** @param list<object> $owners */
	private static function add_group( string $path, string $description, array $owners ): void {
		\WP_CLI::add_command( $path, Group::class, [ 'shortdesc' => $description ] );
		foreach ( $owners as $owner ) {
			foreach ( ( new \ReflectionObject( $owner ) )->getMethods( \ReflectionMethod::IS_PUBLIC ) as $method ) {
				if ( ! $method->isConstructor() ) {
					self::add( $path . ' ' . strtr( $method->name, '_', '-' ), $method->getClosure( $owner ), (string) $method->getDocComment() );
				}
			}
		}
	}

	/** Whatever the command is refused becomes an error message and exit status 1, not a stack trace. */
	private static function add( string $path, \Closure $command, string $comment ): void {
		$help = new \WP_CLI\DocParser( $comment );
		$run  = static function ( array $positional, array $options ) use ( $command, $help ): void {
			Runtime::narrate( ! \WP_CLI::get_config( 'quiet' ) );
			try {
				// WP-CLI lets anything through to a command that has no synopsis.
				if ( '' === $help->get_longdesc() && [] !== [ ...$positional, ...$options ] ) {
					throw new \InvalidArgumentException( 'This command takes no arguments.' );
				}
				$command( new Input( $positional, $options ) );
			} catch ( \WP_CLI\ExitException $exit ) {
				throw $exit;
			} catch ( \Exception $error ) {
				\WP_CLI::error( Output::plain( $error->getMessage() ) );
			} finally {
				Runtime::narrate( false );
			}
		};
		// WP-CLI checks arguments against the synopsis, and derives none from a description that is given this way.
		$parameters = [];
		preg_match_all( '/^(.+)\n: /m', $help->get_longdesc(), $parameters );
		$about = [ 'shortdesc' => $help->get_shortdesc(), 'longdesc' => $help->get_longdesc(), 'synopsis' => implode( ' ', $parameters[1] ) ];
		\WP_CLI::add_command( $path, $run, $about );
	}
}
