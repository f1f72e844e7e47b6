<?php

declare(strict_types=1);

namespace QueuetyTests\Scripts;

use QueuetyTests\Support\Process;
use QueuetyTests\Support\Scratch;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

/** A sharded run must not hide a failure. */
final class ShardsTest extends TestCase {
	public function test_each_test_runs_once_and_a_failure_fails_the_run(): void {
		$run = $this->run_in_shards(
			<<<'PHP'
			public function test_waits_for_another_shard(): void {
				$this->assertTrue( Wait::until( fn () => file_exists( __DIR__ . '/failed' ), 'another shard', 120 ) );
			}
			public function test_fails(): void {
				touch( __DIR__ . '/failed' );
				$this->fail( 'On purpose.' );
			}
			public function test_is_skipped(): void {
				$this->markTestSkipped();
			}
			PHP
		);

		$this->assertSame( 1, $run->exit_code( 200 ), (string) $run );
		$this->assertStringContainsString( 'On purpose.', $run->stdout() );
		$this->assertStringEndsWith( "mariadb: 1 passed, 1 failed, 1 skipped\n", $run->stdout() );
	}

	public function test_a_shard_that_ends_early_fails_the_run_even_with_status_0(): void {
		$run = $this->run_in_shards( 'public function test_exits(): void { exit( 0 ); }' );

		$this->assertSame( 1, $run->exit_code( 200 ), (string) $run );
		$this->assertStringContainsString( 'Its last test: SampleTest::test_exits', $run->stdout() );
		$this->assertStringEndsWith( "mariadb: 0 passed, 1 failed, 0 skipped\n", $run->stdout() );
	}

	private function run_in_shards( string $methods ): Process {
		$file = Scratch::path( 'SampleTest.php' );
		file_put_contents( $file, "<?php use QueuetyTests\\Support\\{TestCase, Wait}; final class SampleTest extends TestCase { $methods }" );
		return new Process(
			[ Stack::project( 'scripts/in-shards.sh' ), 'phpunit', '--configuration', Stack::project( 'phpunit.xml' ), $file ],
			[ 'SHARDS' => '2', 'DB' => 'mariadb', 'QUEUETY_EXTENSION' => Stack::path( 'queuety.so' ) ] + Stack::without_extension()
		);
	}
}
