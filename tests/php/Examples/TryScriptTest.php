<?php

declare(strict_types=1);

namespace QueuetyTests\Examples;

use QueuetyTests\Support\Process;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

final class TryScriptTest extends TestCase {
	public function test_it_activates_an_example_as_a_plugin_and_runs_its_sample(): void {
		try {
			$output = ( new Process( [ Stack::project( 'examples/try.sh' ), 'examples/order-saga/' ] ) )->finish();
		} finally {
			$this->site->wp( 'plugin', 'deactivate', 'order-saga' );
			unlink( "{$this->site->folder}/wp-content/plugins/order-saga" );
		}

		$this->assertMatchesRegularExpression( '/order_saga.*Status: +completed/s', $output );
	}

	public function test_an_unknown_name_is_answered_with_the_known_ones(): void {
		$script = new Process( [ Stack::project( 'examples/try.sh' ), 'saga' ] );

		$this->assertSame( 1, $script->exit_code() );
		$this->assertStringContainsString( 'editorial-approval order-saga product-import', $script->stderr() );
	}
}
