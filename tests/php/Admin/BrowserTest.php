<?php

declare(strict_types=1);

namespace QueuetyTests\Admin;

use Queuety\Queuety;
use QueuetyTests\Health\Chore;
use QueuetyTests\Support\Journal;

/**
 * Beside other shards, Chromium takes five times as long.
 *
 * @group alone
 */
final class BrowserTest extends AdminTestCase {
	public function test_an_operator_finds_and_steers_workflows_by_mouse_and_by_keyboard(): void {
		$refund = Queuety::workflow( 'refund' )->wait_for_decision()->must_complete_within( hours: 1 )->dispatch();
		$orders = Queuety::workflow( 'order' )->delay( hours: 1 )->must_complete_within( hours: 2 )->dispatch_many( [ [], [] ] );
		$due    = $this->deadline_of( $orders[1] );
		Queuety::dispatch( Chore::class, [ 'waits' => true ] )->id();
		$this->work();
		Journal::await( 'Chore' );
		$browser = $this->browser();

		$browser->open( $this->url() );
		$this->assertSame( [ 'Everything is running' ], $browser->texts( '.queuety-verdict h2' ) );
		$this->assertSame( [ Chore::class ], $browser->texts( 'a[href*="tab=jobs&id="]' ) );
		$this->assertSame( 'grid', $browser->evaluate( 'getComputedStyle( document.querySelector( ".queuety-chart" ) ).display' ) );
		$this->keep_picture( $browser, 'overview' );

		$browser->follow( '.nav-tab[href*="workflows"]' );
		$browser->navigate( static fn () => $browser->type( '[name="s"]', 'order' . Browser::ENTER ) );
		$browser->click( '#cb-select-all-1' );
		$browser->click( '#bulk-action-selector-top [value="workflow:extend"]' );
		$browser->type( '[name="amount"]', '3' );
		$browser->follow( '#doaction' );
		$this->assertSame( [ 'Extend deadline: done for 2 of 2.' ], $browser->texts( '.queuety [role="status"]' ) );
		$this->assertSame( $due + 3 * 3600, $this->deadline_of( $orders[1] ) );

		$this->keep_picture( $browser, 'workflows' );
		$browser->click( "[value^='workflow:cancel:$orders[0]@']" );
		$browser->answer_dialog( false );
		$browser->navigate(
			static function () use ( $browser, $orders ): void {
				$browser->click( "[value^='workflow:cancel:$orders[1]@']" );
				$browser->answer_dialog( true );
			}
		);
		$this->assertSame( [ 'Cancelled', 'Running' ], $browser->texts( 'tbody .queuety-badge' ) );

		$browser->open( $this->url( [ 'tab' => 'workflows', 'id' => $refund ] ) );
		$this->keep_picture( $browser, 'workflow' );
		$browser->evaluate( 'document.querySelector( ".nav-tab" ).focus()' );
		for ( $presses = 0; $presses < 15 && 'Approve' !== $browser->evaluate( 'document.activeElement.innerText' ); $presses++ ) {
			$browser->press( Browser::TAB );
		}
		$browser->navigate( static fn () => $browser->press( Browser::ENTER ) );
		$this->assertSame( [ 'Completed' ], $browser->texts( '.queuety-heading .queuety-badge' ) );
		$this->assertSame( 'approved', $this->state_of( $refund )['decision']['outcome'] );
		$this->assertSame( [], preg_grep( '/favicon/', $browser->errors(), PREG_GREP_INVERT ) );
	}

	/** SCREENSHOTS names a folder, for whoever changes how the page looks. */
	private function keep_picture( Browser $browser, string $name ): void {
		if ( getenv( 'SCREENSHOTS' ) ) {
			file_put_contents( getenv( 'SCREENSHOTS' ) . "/$name.png", $browser->screenshot() );
		}
	}

	private function browser(): Browser {
		$browser = new Browser();
		$browser->open( "$this->origin/wp-includes/images/blank.gif" );
		$browser->evaluate( 'arguments[0].forEach( ( cookie ) => document.cookie = cookie + "; path=/" )', explode( '; ', $this->cookie ) );
		return $browser;
	}
}
