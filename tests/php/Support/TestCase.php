<?php

declare(strict_types=1);

namespace QueuetyTests\Support;

use PHPUnit\Framework\TestResult;
use Queuety\Connection;
use Queuety\Queuety;
use Queuety\WorkflowBuilder;
use Throwable;

/**
 * Gives each test fresh tables, shared by the site and by the extension in this process.
 * What a test starts or configures ends with it.
 */
abstract class TestCase extends \PHPUnit\Framework\TestCase {
	use ControlsServer;
	use ObservesWorkflows;
	use RunsWorkers;

	/** Added to each latency bound, for a busy machine. */
	protected const SLACK = 0.75;

	protected Site $site;
	protected Fpm $fpm;
	protected Database $db;

	public function run( ?TestResult $result = null ): TestResult {
		$result ??= $this->createResult();
		Shard::run( static::class . "::{$this->getName()}", in_array( 'alone', $this->getGroups(), true ), fn () => parent::run( $result ) );
		return $result;
	}

	protected function setUp(): void {
		// PHPUnit cannot interrupt a native call, so a hang ends the whole run with SIGALRM.
		pcntl_alarm( 300 );
		Scratch::renew();
		$this->site = $this->choose_site();
		$this->site->load( Stack::project( 'tests/php/autoload.php' ) );
		$this->fpm = new Fpm( $this->site );
		$this->db  = $this->site->fresh_tables();
		Queuety::init( $this->connection() );
		Queuety::ensure_schema();
	}

	protected function tearDown(): void {
		Process::kill_all();
		$this->site->restore();
		$this->restore_server();
		Queuety::reset();
		$this->db->drop_tables();
		$this->db->close();
		pcntl_alarm( 0 );
	}

	protected function choose_site(): Site {
		return new Site();
	}

	/** The named arguments of a Connection to this test's tables. */
	protected function credentials(): array {
		return ( new Server() )->credentials( $this->db->name ) + [ 'prefix' => $this->db->prefix ];
	}

	protected function connection( mixed ...$overrides ): Connection {
		return new Connection( ...$overrides + $this->credentials() );
	}

	/** A builder with those handlers as its steps. */
	protected function workflow( string ...$handlers ): WorkflowBuilder {
		return array_reduce( $handlers, static fn ( $builder, $handler ) => $builder->then( $handler ), Queuety::workflow( 'test' ) );
	}

	/** Dispatches copies of a workflow, each with its number under `n`, and returns their ids. */
	protected function dispatch_many( int $count, WorkflowBuilder $workflow, array $state = [] ): array {
		return array_map( static fn ( int $n ) => $workflow->dispatch( [ 'n' => $n ] + $state ), range( 1, $count ) );
	}

	/** @param string $cause A regular expression for the message, without delimiters; case is ignored. */
	protected function assert_throws( string $class, string $cause, callable $action ): void {
		try {
			$action();
		} catch ( Throwable $error ) {
			$this->assertInstanceOf( $class, $error, $error->getMessage() );
			$this->assertMatchesRegularExpression( "/$cause/i", $error->getMessage() );
			return;
		}
		$this->fail( "Nothing was thrown; expected $class about /$cause/." );
	}

	/** The command must exit 1 with an error that names the cause, and no stack trace. */
	protected function assert_command_fails( string $cause, Process $command ): void {
		$this->assertSame( 1, $command->exit_code( 20 ), (string) $command );
		$this->assertMatchesRegularExpression( "/Error:.*($cause)/is", $command->stderr() );
		$this->assertDoesNotMatchRegularExpression( '/Success|Stack trace|Fatal error/', $command->stdout() . $command->stderr() );
	}
}
