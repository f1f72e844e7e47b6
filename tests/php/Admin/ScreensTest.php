<?php

declare(strict_types=1);

namespace QueuetyTests\Admin;

use Queuety\Queuety;
use QueuetyTests\Handlers\First;
use QueuetyTests\Handlers\RetriesAtOnce;
use QueuetyTests\Handlers\Second;
use QueuetyTests\Handlers\Throws;
use QueuetyTests\Support\Scratch;

final class ScreensTest extends AdminTestCase {
	private const IDS = '//tbody//*[@class="queuety-id"]';

	public function test_the_overview_shows_faults_backlogs_outcomes_and_deadlines(): void {
		$this->workflow( First::class, RetriesAtOnce::class )->dispatch();
		$this->flush();
		$far  = $this->workflow( First::class )->on_queue( 'mail' )->must_complete_within( hours: 2 )->dispatch();
		$near = Queuety::workflow( 'a' )->wait_for_signal( 'go' )->must_complete_within( hours: 1 )->dispatch();
		Queuety::workflow( 'a' )->wait_for_signal( 'go' )->must_complete_within( minutes: 1 )->stop_clock_while_waiting()->dispatch();
		$this->db->run( "UPDATE {jobs} SET available_at = available_at - INTERVAL 2 HOUR WHERE queue = 'mail'" );

		$page = $this->request( [] )[1];

		$this->assertStringContainsString( 'The queue "mail" has no worker', self::texts( $page, '/section[contains(@class, "is-fault")]' )[0] );
		$this->assertSame( [ 'mail', 'None', '1', '2 h 0 min', '0', '0', 'Pause' ], self::texts( $page, '//tr[td[1]//strong="mail"]/td' ) );
		$this->assertSame( [ 'Last hour: 1 completed, 3 failed' ], self::texts( $page, '//*[@role="img"]/@aria-label' ) );
		$this->assertSame( [ "#$near", "#$far" ], self::texts( $page, '//section[header/h2="Nearest their deadline"]' . self::IDS ) );
		$this->assertSame( [ '#4', '#3', '#2', '#1' ], self::texts( $page, '//section[header/h2="Latest workflows"]' . self::IDS ) );
	}

	public function test_lists_are_filtered_searched_and_paged(): void {
		Queuety::workflow( '100%_done' )->then( Throws::class )->max_attempts( 1 )->idempotency_key( 'Order-7' )->dispatch( [ 'message' => 'declined' ] );
		$this->flush();
		Queuety::workflow( '100 x done' )->then( Second::class )->on_queue( 'mail' )->dispatch_many( array_fill( 0, 27, [] ) );
		$flows = fn ( array $query ) => $this->find( self::IDS, [ 'tab' => 'workflows' ] + $query );
		$jobs  = fn ( array $query ) => $this->find( self::IDS, [ 'tab' => 'jobs' ] + $query );

		foreach ( [ [ 'status' => 'failed' ], [ 's' => '%_D' ], [ 's' => 'order-7' ], [ 's' => 'declined' ], [ 's' => '#1' ] ] as $query ) {
			$this->assertSame( [ '#1' ], $flows( $query ) );
		}
		foreach ( [ [ 'status' => 'buried' ], [ 'queue' => 'DEFAULT' ], [ 'workflow' => 1 ], [ 's' => 'Handlers\Thr' ] ] as $query ) {
			$this->assertSame( [ '#1' ], $jobs( $query ) );
		}
		$this->assertSame( [], $jobs( [ 'queue' => 'mail', 'status' => 'buried' ] ) );

		$this->assertCount( 25, $flows( [ 'status' => 'running' ] ) );
		parse_str( parse_url( $this->find( '//a[.="Older"]/@href', [ 'tab' => 'workflows', 'status' => 'running' ] )[0], PHP_URL_QUERY ), $older );
		$this->assertSame( [ '#3', '#2' ], $flows( $older ) );
		$this->assertSame( [], $this->find( '//a[.="Older"]', $older ) );
	}

	public function test_a_workflow_shows_its_current_step_its_history_and_its_deadline(): void {
		$id = $this->workflow( First::class )->wait_for_signal( 'go' )->then( RetriesAtOnce::class )->then( Second::class )
			->max_attempts( 2 )->must_complete_within( hours: 1 )->dispatch();
		$this->flush();
		Queuety::signal( $id, 'go' );
		$this->flush();
		Queuety::put_artifact( $id, 'report', 'All fine.', 'text' );

		$page = $this->request( [ 'tab' => 'workflows', 'id' => $id, 'artifact' => 'report' ] )[1];

		$this->assertSame( [ 'is-completed', 'is-completed', 'is-failed', 'is-idle' ], self::texts( $page, '//ol/li/@class' ) );
		$this->assertSame( [ 'RetriesAtOnce' ], self::texts( $page, '//li[@aria-current="step"]/strong' ) );
		$timeline = '//*[@class="queuety-timeline"]//tbody/tr';
		$this->assertSame( [ 'Started', 'Completed', 'Wait over', 'Failed', 'Gave up', 'Failed', '' ], self::texts( $page, "$timeline/td[2]" ) );
		$this->assertCount( 7, self::texts( $page, "$timeline//*[contains(@class, 'queuety-deadline')]" ) );
		$this->assertSame( [ 'boom' ], self::texts( $page, '//*[@class="queuety-error"]' ) );
		$this->assertSame( [ "{\n    \"first\": true\n}", 'All fine.' ], self::texts( $page, '//pre' ) );
	}

	public function test_users_text_stays_text_on_every_screen(): void {
		$text = '"><b id=\'x\'>&amp; \\ é';
		$flow = Queuety::workflow( $text )->then( Throws::class, $text )->on_queue( $text )->idempotency_key( $text )->max_attempts( 1 );
		$id   = $flow->dispatch( [ 'message' => rawurlencode( $text ), $text => $text ] );
		$this->flush( $text );
		Queuety::put_artifact( $id, $text, $text, 'text' );
		Queuety::create_batch( [ [ 'handler' => $text, 'queue' => $text ] ] )->name( $text )->dispatch();
		Queuety::schedule( $text )->named( "Named $text" )->every( '1 hour' )->id();
		$this->assertStringContainsString( "Named $text", self::texts( $this->request( [ 'tab' => 'schedules' ] )[1], '' )[0] );
		$machine = Queuety::machine( $text )->state( $text )->on( $text, $text )->dispatch();

		$screens = [
			[],
			[ 'tab' => 'workflows', 'id' => $id, 'artifact' => $text ],
			[ 'tab' => 'jobs', 'id' => 1 ],
			[ 'tab' => 'machines', 'id' => $machine ],
		];
		foreach ( [ 'workflows', 'jobs', 'batches', 'schedules', 'machines' ] as $tab ) {
			$screens[] = [ 'tab' => $tab, 's' => $text ];
		}
		foreach ( $screens as $query ) {
			$page = $this->request( $query )[1];
			$this->assertStringContainsString( $text, self::texts( $page, '' )[0], json_encode( $query ) );
			$this->assertStringNotContainsString( '<b id', $page );
		}
	}

	public function test_a_bad_address_gets_a_message_or_an_ordinary_screen(): void {
		foreach ( [ 'workflows', 'jobs', 'machines' ] as $tab ) {
			$this->assertStringEndsWith( 'has the id 99. It may have been deleted.', $this->find( '//*[@role="status"]', [ 'tab' => $tab, 'id' => 99 ] )[0] );
			$odd = [ 'tab' => $tab, 'id' => [ 1 ], 's' => "\xff'\0", 'status' => "'", 'before' => '1e99', 'queue' => [] ];
			$this->assertSame( [ 'Nothing found.' ], $this->find( '//tbody', $odd ) );
		}
		$this->assertSame( [ 'Overview', 'Last hour' ], $this->find( '//a[@aria-current]', [ 'tab' => 'none', 'range' => -1 ] ) );
	}

	public function test_times_are_in_the_sites_zone_and_strings_are_translated(): void {
		$this->site->load(
			Scratch::file(
				'<?php add_filter( "pre_option_timezone_string", fn () => "Asia/Kathmandu" );
				add_filter( "gettext_queuety", fn ( $text ) => "Running" === $text ? "Läuft" : $text );'
			)
		);
		$this->workflow( First::class )->must_complete_by( new \DateTimeImmutable( '2090-03-01 20:00:00 UTC' ) )->dispatch();

		$cells = $this->find( '//tbody/tr/*', [ 'tab' => 'workflows' ] );

		$this->assertSame( 'Läuft', $cells[2] );
		$this->assertStringEndsWith( 'Mar 2, 2090, 01:45:00', $cells[5] );
	}
}
