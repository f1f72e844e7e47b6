<?php
/**
 * Plugin Name: Queuety demo shop
 * Description: Makes up orders, refunds, catalog updates and mail, so that the admin page has something to show.
 */

declare(strict_types=1);

namespace Shop;

use Queuety\Contracts\Compensation;
use Queuety\Contracts\ForEachHandler;
use Queuety\Handler;
use Queuety\Queuety;

/** Takes about so long, and now and then fails. */
function pretend( int $milliseconds, int $failures_in_100 = 0, string $error = '' ): void {
	usleep( random_int( 500, 1500 ) * $milliseconds );
	if ( chance( $failures_in_100 ) ) {
		throw new \RuntimeException( $error );
	}
}

function chance( int $in_100 ): bool {
	return random_int( 1, 100 ) <= $in_100;
}

final class ReserveStock {
	public function handle( array $state ): array {
		pretend( 60 );
		return [ 'reserved' => $state['items'] ];
	}
}

final class ReleaseStock implements Compensation {
	public function handle( array $state ): void {
		pretend( 40 );
	}
}

final class TakePayment {
	public function handle( array $state ): array {
		pretend( 300, 22, 'The payment gateway did not answer within 5 seconds.' );
		return [ 'charge' => 'ch_' . bin2hex( random_bytes( 6 ) ) ];
	}

	public function config(): array {
		return [ 'backoff' => [ 5, 12 ] ];
	}
}

final class WriteInvoice {
	public function handle( array $state ): array {
		pretend( 120 );
		Queuety::put_current_artifact( 'invoice', [ 'order' => $state['order'], 'total' => $state['total'], 'currency' => 'EUR' ] );
		return [ 'invoice' => "INV-{$state['order']}" ];
	}
}

final class BookShipment {
	public function handle( array $state ): array {
		pretend( 200, 2, 'The carrier answered 503 Service Unavailable.' );
		return [ 'tracking' => strtoupper( bin2hex( random_bytes( 5 ) ) ) ];
	}
}

final class CheckReturn {
	public function handle( array $state ): array {
		pretend( 700 );
		Queuety::put_current_artifact( 'inspection', "Order {$state['order']}: the seal is intact.", 'text' );
		return [ 'condition' => 'unopened' ];
	}
}

final class SettleRefund {
	public function handle( array $state ): array {
		pretend( 300 );
		return [ 'refunded' => 'approved' === $state['decision']['outcome'] ];
	}
}

final class ReadFeed {
	public function handle( array $state ): array {
		pretend( 500 );
		return [ 'products' => range( 1, random_int( 15, 40 ) ) ];
	}
}

final class SaveProduct implements ForEachHandler {
	public function handle_item( array $state, mixed $item, int $index ): array {
		pretend( 60 );
		return [ 'sku' => "TEA-$item" ];
	}

	public function config(): array {
		return [];
	}
}

final class SendMail implements Handler {
	public function handle( array $payload ): void {
		pretend( 80, 3, 'SMTP 451: try again later.' );
	}

	public function config(): array {
		return [ 'queue' => 'mail' ];
	}
}

/** Plays the customers, who come in waves. */
final class Visitors implements Handler {
	public function handle( array $payload ): void {
		$rush = 2.2 + sin( time() / 45 ) + 0.6 * sin( time() / 17 );
		for ( $orders = (int) round( $rush ); $orders > 0; $orders-- ) {
			order();
		}
		chance( 3 ) && refund();
		chance( 4 ) && import();
		chance( 2 ) && newsletter();
		chance( 3 ) && subscriber();
	}

	public function config(): array {
		return [];
	}
}

function order(): void {
	$order = random_int( 10000, 99999 );
	Queuety::workflow( 'fulfil_order' )
		->then( ReserveStock::class )->compensate_with( ReleaseStock::class )
		->then( TakePayment::class )
		->delay( seconds: 5 )
		->parallel( [ WriteInvoice::class, BookShipment::class ] )
		->compensate_on_failure()
		->must_complete_within( seconds: 20 )
		->on_queue( 'orders' )
		->idempotency_key( "order-$order" )
		->dispatch( [ 'order' => $order, 'total' => random_int( 900, 24000 ) / 100, 'items' => [ 'Assam, 250 g', 'Teapot' ] ] );
	Queuety::dispatch( SendMail::class, [ 'to' => "customer$order@example.com" ] );
}

function refund(): void {
	Queuety::workflow( 'review_refund' )
		->then( CheckReturn::class )
		->wait_for_decision( name: 'Manager decides' )
		->then( SettleRefund::class )
		->must_complete_within( hours: 4 )
		->dispatch( [ 'order' => random_int( 10000, 99999 ) ] );
}

function import(): void {
	Queuety::workflow( 'sync_catalog' )
		->then( ReadFeed::class )
		->for_each( 'products', SaveProduct::class, 'saved' )
		->must_complete_within( minutes: 2 )
		->on_queue( 'catalog' )
		->dispatch( [ 'feed' => 'supplier.csv' ] );
}

function newsletter(): void {
	$mail = static fn ( int $n ): array => [ 'handler' => SendMail::class, 'payload' => [ 'to' => "reader$n@example.com" ], 'delay' => $n ];
	Queuety::create_batch( array_map( $mail, range( 1, 60 ) ) )->name( 'Newsletter' )->allow_failures()->dispatch();
}

function subscriber(): void {
	$id = Queuety::machine( 'subscription' )
		->state( 'trial' )->on( 'paid', 'active' )
		->state( 'active' )->on( 'card_declined', 'overdue' )
		->state( 'overdue' )->on( 'paid', 'active' )
		->dispatch( [ 'plan' => 'Tea of the month' ] );
	chance( 60 ) && Queuety::machine_event( $id, 'paid' );
}

function open(): void {
	Queuety::schedule( Visitors::class )->every( '2 seconds' );
	Queuety::schedule( SendMail::class, [ 'to' => 'owner@example.com' ] )->cron( '0 7 * * 1' )->on_queue( 'mail' );
	refund();
	import();
	newsletter();
	subscriber();
}
