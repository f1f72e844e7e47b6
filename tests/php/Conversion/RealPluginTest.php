<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion;

use Queuety\Queuety;
use QueuetyTests\Support\Site;
use QueuetyTests\Support\Stack;
use QueuetyTests\Support\TestCase;

/**
 * Needs a copy of Queuety 0.22, so it is left out unless asked for. With RECORD=1 it also renews the fixture.
 * PEER=<folder> make test ARGS='--group peer'
 *
 * @group peer
 */
final class RealPluginTest extends TestCase {
	use Aftermath;

	protected function choose_site(): Site {
		( new Site( 'switch', Stack::without_extension() ) )->create( getenv( 'PEER' ) ?: $this->fail( 'Set PEER to the folder of Queuety 0.22.' ) );
		return new Site( 'switch' );
	}

	public function test_a_site_switches_with_its_work_half_done_and_can_go_back(): void {
		$old = $this->site->using( Stack::without_extension() );
		symlink( Stack::project( 'wp-plugin' ), "$old->folder/wp-content/plugins/native" );
		$this->db->drop_tables();
		$ids    = $old->evaluate( 'Queuety::ensure_schema(); return QueuetyTests\Conversion\Scenes::play();' );
		$ask    = 'return QueuetyTests\Conversion\Answers::about( $ids );';
		$before = $old->evaluate( $ask, [ 'ids' => $ids ] );
		if ( getenv( 'RECORD' ) ) {
			OldTables::record( $this->db, $ids );
		}

		$old->wp( 'plugin', 'deactivate', 'queuety' );
		$this->site->wp( 'plugin', 'activate', 'native' );

		Queuety::init( $this->connection() );
		$this->assertEquals( self::comparable( $before ), self::comparable( Answers::about( $ids ) ) );
		$this->assert_each_scene_goes_on( $ids );

		$this->site->wp( 'queuety', 'migrate', '--revert', '--yes' );
		$this->site->wp( 'plugin', 'deactivate', 'native' );
		$old->wp( 'plugin', 'activate', 'queuety' );
		$this->assertSame( $before, $old->evaluate( $ask, [ 'ids' => $ids ] ) );
	}

	/** Without what differs on purpose, such as the status of a failed child's parent. */
	private static function comparable( array $answers ): array {
		unset( $answers['nested_failed status']['status'], $answers['nested_failed log'], $answers['items status']['budget']['cost_units'] );
		unset( $answers['buried'][0]['reserved_at'], $answers['schedule']['timezone'], $answers['schedule']['name'] );
		// 0.22 goes on showing the wait that a rewind has left, and never ends a workflow that is rewound to its last step.
		unset( $answers['rewound_wait status'], $answers['rewound_to_end status']['status'], $answers['rewound_to_end log'] );
		unset( $answers['options status']['definition_hash'], $answers['options status']['current_step_name'] );
		return $answers;
	}
}
