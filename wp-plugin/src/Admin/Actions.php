<?php

declare(strict_types=1);

namespace Queuety\Admin;

use Queuety\Enums\JobStatus;
use Queuety\Internal\Overview;
use Queuety\Internal\Runtime;
use Queuety\Queuety;
use Queuety\WordPress\Format;

/** What the page's buttons do. */
final class Actions {
	/** So many refusals are spelled out. */
	private const MOST_ERRORS = 10;

	/** @var list<array{string, string}> What else the user should know of actions that worked. */
	private static array $remarks = [];

	/** Ends the request with a redirect, so that a reload repeats nothing. */
	public static function run_posted(): never {
		if ( ! current_user_can( Page::CAPABILITY ) ) {
			wp_die( esc_html__( 'Sorry, you are not allowed to do that.', 'queuety' ), 403 );
		}
		check_admin_referer( Buttons::NONCE, Buttons::NONCE );

		$single  = explode( ':', (string) Request::posted( 'single' ), 3 );
		$bulk    = array_diff( [ Request::posted( 'action' ), Request::posted( 'action2' ) ], [ '-1', null ] );
		$notices = isset( $single[2] )
			? self::run_on_each( "$single[0]:$single[1]", [ $single[2] ] )
			: self::run_on_each( (string) reset( $bulk ), Request::posted_list( 'targets' ) );

		set_transient( self::transient(), $notices, 60 );
		wp_safe_redirect( Request::url_with(), 303 );
		exit;
	}

	/** What came of this user's last action. */
	public static function notices(): Html {
		/** @var list<array{string, string}> $notices */
		$notices = get_transient( self::transient() ) ?: [];
		if ( [] !== $notices ) {
			delete_transient( self::transient() );
		}
		return Html::join( ...array_map( static fn ( array $notice ): Html => Widgets::notice( $notice[0], $notice[1] ), $notices ) );
	}

	private static function transient(): string {
		return 'queuety_notices_' . get_current_user_id();
	}

	/**
	 * @param list<string> $targets
	 * @return list<array{string, string}>
	 */
	private static function run_on_each( string $action, array $targets ): array {
		$label = Buttons::labels()[ $action ] ?? null;
		if ( null === $label || [] === $targets ) {
			return [ [ 'warning', __( 'Choose an action, and at least one row.', 'queuety' ) ] ];
		}
		$errors = [];
		foreach ( $targets as $target ) {
			try {
				self::run( $action, $target );
			} catch ( \RuntimeException | \InvalidArgumentException $error ) {
				$errors[] = [ 'error', $error->getMessage() ];
			}
		}
		$done = count( $targets ) - count( $errors );
		/* translators: 1: an action, such as Retry, 2: for how many rows it worked, 3: how many were chosen. */
		$summary = sprintf( __( '%1$s: done for %2$d of %3$d.', 'queuety' ), $label, $done, count( $targets ) );
		return [ [ $errors ? 'warning' : 'success', $summary ], ...array_slice( [ ...$errors, ...self::$remarks ], 0, self::MOST_ERRORS ) ];
	}

	private static function run( string $action, string $target ): void {
		if ( str_starts_with( $action, 'workflow:' ) ) {
			self::steer( substr( $action, strlen( 'workflow:' ) ), $target );
			return;
		}
		match ( $action ) {
			'job:retry', 'job:hurry' => self::retry_job( (int) $target ),
			'job:cancel'             => Queuety::bury_job( (int) $target ),
			'batch:cancel'           => Queuety::batch_manager()->cancel( (int) $target ),
			'queue:pause'            => Queuety::pause( $target ),
			default                  => Queuety::resume( $target ),
		};
	}

	/** The API would run a completed job again, which nobody means who ticks every row. */
	private static function retry_job( int $id ): void {
		if ( JobStatus::Completed === Queuety::find_job( $id )?->status ) {
			/* translators: %d: a job's id. */
			throw new \RuntimeException( sprintf( __( 'Job %d has completed, so it was not run again.', 'queuety' ), $id ) );
		}
		Queuety::retry( $id );
	}

	/** @param string $target The id, and the visit to a step that the page showed. */
	private static function steer( string $verb, string $target ): void {
		[ $id, $visit ] = array_map( intval( ... ), explode( '@', "$target@0" ) );
		if ( 'pause' === $verb && ! in_array( $verb, Overview::workflows( [ 'search' => (string) $id ], 1 )['rows'][0]['actions'] ?? [], true ) ) {
			/* translators: %d: a workflow's id. */
			throw new \RuntimeException( sprintf( __( 'Workflow %d is not running, so it was not paused.', 'queuety' ), $id ) );
		}
		match ( $verb ) {
			'approve', 'reject' => Runtime::reply( $id, $visit, 'approve' === $verb ),
			'retry'             => Queuety::retry_workflow( $id ),
			'compensate'        => Queuety::retry_compensations( $id ),
			'pause'             => Queuety::pause_workflow( $id ),
			'resume'            => Queuety::resume_workflow( $id ),
			'extend'            => Queuety::extend_deadline( $id, self::extension_seconds() ),
			default             => self::cancel( $id ),
		};
	}

	private static function cancel( int $id ): void {
		$flow = Queuety::cancel_workflow( $id ) ? null : Queuety::workflow_status( $id );
		if ( null !== $flow ) {
			self::$remarks[] = [ 'warning', Format::owed_clean_up( $flow ) ];
		}
	}

	private static function extension_seconds(): int {
		$seconds = ( Request::positive( Request::posted( 'amount' ) ) ?? 0 ) * (float) Request::positive( Request::posted( 'unit' ) );
		if ( $seconds < 1 ) {
			throw new \InvalidArgumentException( __( 'Extend a deadline by a whole number above zero.', 'queuety' ) );
		}
		return (int) min( $seconds, 1e15 );
	}
}
