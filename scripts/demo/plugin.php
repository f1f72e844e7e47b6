<?php
/**
 * Plugin Name: Queuety demo
 * Description: A request with ?demo dispatches two workflows. One finishes, and one misses its deadline.
 */

declare(strict_types=1);

namespace Demo;

use Queuety\Queuety;

final class DownloadFeed {
	public function handle( array $state ): array {
		return [ 'prices' => [ 'tea' => 3.5, 'coffee' => 4.0 ] ];
	}
}

final class ApplyPrices {
	public function handle( array $state ): array {
		update_option( 'demo_prices', $state['prices'] );
		return [ 'applied' => count( $state['prices'] ) ];
	}
}

final class WarnShopOwner {
	public function handle( array $state ): void {
		update_option( 'demo_warning', "The prices from {$state['feed']} were not applied in time." );
	}
}

add_action(
	'init',
	static function (): void {
		if ( ! isset( $_GET['demo'] ) ) {
			return;
		}

		$prompt = Queuety::workflow( 'price_sync' )
			->then( DownloadFeed::class )
			->then( ApplyPrices::class )
			->must_complete_within( minutes: 5 )
			->on_deadline( WarnShopOwner::class )
			->dispatch( [ 'feed' => 'prompt.csv' ] );

		$late = Queuety::workflow( 'late_price_sync' )
			->then( DownloadFeed::class )
			->delay( minutes: 10 )
			->then( ApplyPrices::class )
			->must_complete_within( seconds: 3 )
			->on_deadline( WarnShopOwner::class )
			->dispatch( [ 'feed' => 'late.csv' ] );

		exit( "$prompt $late\n" );
	}
);
