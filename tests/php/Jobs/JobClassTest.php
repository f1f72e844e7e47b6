<?php

declare(strict_types=1);

namespace QueuetyTests\Jobs;

use DomainException;
use InvalidArgumentException;
use Queuety\Enums\JobStatus;
use Queuety\Enums\Priority;
use Queuety\Queuety;
use QueuetyTests\Jobs\Handlers\FragileJob;
use QueuetyTests\Jobs\Handlers\HeavyJob;
use QueuetyTests\Jobs\Handlers\RenamingJob;
use QueuetyTests\Jobs\Handlers\TaskJob;
use QueuetyTests\Jobs\Handlers\TypedJob;
use QueuetyTests\Jobs\Handlers\VariadicJob;
use QueuetyTests\Support\Journal;

final class JobClassTest extends JobsTestCase {
	public function test_a_job_is_rebuilt_with_its_arguments_and_public_properties(): void {
		$job       = new TypedJob( 1, [ 'x' => 1.0 ], Priority::High, 'hidden' );
		$job->note = 'set later';
		Queuety::dispatch( $job );
		TypedJob::dispatch( '2', secret: 'named' );

		$this->flush();
		$this->assertSame( [ [ 1, [ 'x' => 1.0 ], Priority::High, 'hidden', 'set later' ], [ 2, null, null, 'named', 'none' ] ], Journal::data( 'typed' ) );
	}

	public static function awkward_constructors(): array {
		return [
			'kept under another name' => [ RenamingJob::class, [ 7 ], 7 ],
			'variadic'                => [ VariadicJob::class, [ 7, 8 ], [ 7, 8 ] ],
		];
	}

	/** @dataProvider awkward_constructors */
	public function test_an_argument_arrives_or_is_refused_but_is_never_lost( string $class, array $arguments, mixed $kept ): void {
		try {
			$class::dispatch( ...$arguments );
		} catch ( InvalidArgumentException ) {
			$this->assertSame( 0, $this->stored_jobs() );
			return;
		}
		$this->flush();
		$this->assertSame( [ $kept ], Journal::data( 'kept' ) );
	}

	public function test_conditional_dispatch(): void {
		$this->assertNull( TaskJob::dispatch_if( false, [ 'n' => 1 ] ) );
		$this->assertNull( TaskJob::dispatch_unless( true, [ 'n' => 2 ] ) );
		TaskJob::dispatch_if( true, [ 'n' => 3 ] );
		TaskJob::dispatch_unless( false, [ 'n' => 4 ] )?->with_priority( Priority::High );

		$this->flush();
		$this->assertSame( [ 4, 3 ], $this->runs() );
	}

	public function test_tries_goes_before_max_attempts_and_failed_gets_the_last_exception_once(): void {
		$id = FragileJob::dispatch( [ 'throw' => 'Broken.' ] )->max_attempts( 9 )->id();

		$this->flush();
		$this->assert_job( JobStatus::Buried, 2, $id );
		$this->assertSame( [ [ [ 'throw' => 'Broken.' ], DomainException::class, 'Broken.' ] ], Journal::data( 'failed' ) );
		$this->assertSame( [ 0, 1 ], [ Queuety::stats()['completed'], Queuety::stats()['buried'] ] );
	}

	public function test_failed_is_called_for_a_job_that_ends_its_process(): void {
		$id = FragileJob::dispatch( [ 'exit' => true ] )->id();
		$this->work();

		Journal::await( 'failed' );
		$this->assert_job( JobStatus::Buried, 2, $id );
	}

	public function test_the_timeout_property_stops_a_busy_loop(): void {
		$id = FragileJob::dispatch( [ 'spin' => true ] )->id();
		$this->standalone( 'require Support\Stack::project( "wp-plugin/autoload.php" ); Queuety::worker()->run( once: true );' )->finish( 10 );

		$this->assert_job( JobStatus::Pending, 1, $id );
		$this->assertMatchesRegularExpression( '/time/i', Queuety::find_job( $id )->error_message );
	}

	public function test_resource_properties_show_on_the_job(): void {
		$job = Queuety::find_job( HeavyJob::dispatch()->id() );
		$this->assertSame( [ 'heavy', 2, 4 ], [ $job->concurrency_group, $job->concurrency_limit, $job->cost_units ] );
	}
}
