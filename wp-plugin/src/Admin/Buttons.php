<?php

declare(strict_types=1);

namespace Queuety\Admin;

/** The forms and buttons that post actions. An action is named `<subject>:<verb>`, and has one target or many. */
final class Buttons {
	public const NONCE = 'queuety_nonce';

	/** @return array<string, string> */
	public static function labels(): array {
		return [
			'workflow:approve' => __( 'Approve', 'queuety' ),
			'workflow:reject'  => __( 'Reject', 'queuety' ),
			'workflow:retry'   => __( 'Retry', 'queuety' ),
			'workflow:compensate' => __( 'Retry compensations', 'queuety' ),
			'workflow:pause'   => __( 'Pause', 'queuety' ),
			'workflow:resume'  => __( 'Resume', 'queuety' ),
			'workflow:extend'  => __( 'Extend deadline', 'queuety' ),
			'workflow:cancel'  => __( 'Cancel', 'queuety' ),
			'job:retry'        => __( 'Retry', 'queuety' ),
			'job:hurry'        => __( 'Run now', 'queuety' ),
			'job:cancel'       => __( 'Cancel', 'queuety' ),
			'batch:cancel'     => __( 'Cancel', 'queuety' ),
			'queue:pause'      => __( 'Pause', 'queuety' ),
			'queue:resume'     => __( 'Resume', 'queuety' ),
		];
	}

	public static function form( Html|string|null ...$content ): Html {
		return Html::tag(
			'form',
			[ 'method' => 'post', 'action' => Request::url_with(), 'data-confirm-cancel' => __( 'Cancel this work? That cannot be undone.', 'queuety' ) ],
			Html::tag( 'input', [ 'type' => 'hidden', 'name' => self::NONCE, 'value' => wp_create_nonce( self::NONCE ) ] ),
			...$content
		);
	}

	/** @param string $about Tells it from the same button of other rows, for a screen reader. */
	public static function button( string $action, string|int $target, string $about, string $class = 'button-link' ): Html {
		$label = self::labels()[ $action ];
		$class = str_ends_with( $action, ':cancel' ) ? "$class button-link-delete" : $class;
		return Html::tag( 'button', [ 'class' => $class, 'name' => 'single', 'value' => "$action:$target", 'aria-label' => "$label: $about" ], $label );
	}

	/** How much `workflow:extend` adds. */
	public static function extension_fields(): Html {
		$units = [ 60 => __( 'minutes', 'queuety' ), 3600 => __( 'hours', 'queuety' ), 86400 => __( 'days', 'queuety' ) ];
		return Html::tag(
			'span',
			'queuety-extension',
			Html::tag(
				'label',
				[],
				__( 'Extend by', 'queuety' ),
				' ',
				Html::tag( 'input', [ 'type' => 'number', 'name' => 'amount', 'value' => 1, 'min' => 1, 'class' => 'small-text' ] )
			),
			Widgets::select( 'unit', __( 'Unit', 'queuety' ), $units, '3600' )
		);
	}
}
