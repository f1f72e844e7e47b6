<?php

declare(strict_types=1);

namespace QueuetyTests\Health;

use QueuetyTests\Support\TestCase;

abstract class HealthTestCase extends TestCase {
	protected function setUp(): void {
		parent::setUp();
		$this->fpm->get( '/wp-admin/tools.php' );
	}

	/** Returns all that `doctor` has printed. */
	protected function assert_fault( string $pattern, string ...$options ): string {
		$doctor = $this->site->start( 'queuety', 'doctor', ...$options );
		$this->assert_command_fails( 'fault', $doctor );
		$this->assertMatchesRegularExpression( "/^FAULT.*$pattern/m", $doctor->stdout() );
		return $doctor->stdout();
	}
}
