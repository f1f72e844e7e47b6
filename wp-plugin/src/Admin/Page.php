<?php

declare(strict_types=1);

namespace Queuety\Admin;

use Queuety\Health\Checks;
use Queuety\Health\Extension;

/** Tools > Queuety. */
final class Page {
	public const SLUG       = 'queuety';
	public const CAPABILITY = 'manage_options';

	public static function hook( string $plugin_file ): void {
		add_action(
			'admin_menu',
			static function () use ( $plugin_file ): void {
				$screen = (string) add_management_page( 'Queuety', 'Queuety', self::CAPABILITY, self::SLUG, self::show( ... ) );
				add_action( "load-$screen", static fn () => self::load( $plugin_file ) );
			}
		);
	}

	private static function load( string $plugin_file ): void {
		if ( 'POST' === ( $_SERVER['REQUEST_METHOD'] ?? '' ) ) {
			Actions::run_posted();
		}
		wp_enqueue_style( self::SLUG, plugins_url( 'assets/admin.css', $plugin_file ), [], Extension::plugin_version() );
		wp_enqueue_script( self::SLUG, plugins_url( 'assets/admin.js', $plugin_file ), [], Extension::plugin_version(), true );
	}

	private static function show(): void {
		$tabs = [
			'overview'  => __( 'Overview', 'queuety' ),
			'workflows' => __( 'Workflows', 'queuety' ),
			'jobs'      => __( 'Jobs', 'queuety' ),
			'schedules' => __( 'Schedules', 'queuety' ),
			'batches'   => __( 'Batches', 'queuety' ),
			'machines'  => __( 'Machines', 'queuety' ),
		];
		$open  = array_key_exists( (string) Request::text( 'tab' ), $tabs ) ? (string) Request::text( 'tab' ) : 'overview';
		$links = [];
		foreach ( $tabs as $tab => $label ) {
			$links[] = Widgets::choice( Request::url( [ 'tab' => $tab ] ), $tab === $open, $label, $tab === $open ? 'nav-tab nav-tab-active' : 'nav-tab' );
		}
		echo (string) Html::tag(
			'div',
			'wrap queuety',
			Html::tag( 'h1', [], 'Queuety' ),
			Actions::notices(),
			Html::tag( 'nav', [ 'class' => 'nav-tab-wrapper wp-clearfix', 'aria-label' => __( 'Secondary menu', 'queuety' ) ], ...$links ),
			self::screen( $open, Request::number( 'id' ) )
		);
	}

	private static function screen( string $tab, ?int $id ): Html {
		try {
			return match ( $tab ) {
				'workflows' => null === $id ? ( new Lists\Workflows() )->html() : Screens\Workflow::html( $id ),
				'jobs'      => null === $id ? ( new Lists\Jobs() )->html() : Screens\Job::html( $id ),
				'machines'  => null === $id ? ( new Lists\Machines() )->html() : Screens\Machine::html( $id ),
				'schedules' => ( new Lists\Schedules() )->html(),
				'batches'   => ( new Lists\Batches() )->html(),
				default     => Screens\Dashboard::html( Checks::run() ),
			};
		} catch ( \RuntimeException | \InvalidArgumentException $error ) {
			return Widgets::notice( 'error inline', $error->getMessage() );
		}
	}
}
