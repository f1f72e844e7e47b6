<?php

declare(strict_types=1);

namespace Queuety\Health;

/** Adds the checks to Tools > Site Health. */
final class SiteHealth {
	public static function hook(): void {
		add_filter( 'site_status_tests', self::add_tests( ... ) );
	}

	/**
	 * @param array<string, array<string, mixed>> $tests
	 * @return array<string, array<string, mixed>>
	 */
	private static function add_tests( array $tests ): array {
		foreach ( Checks::run() as $check => $findings ) {
			$subject                           = Checks::subjects()[ $check ];
			$tests['direct']["queuety_$check"] = [ 'label' => $subject, 'test' => static fn (): array => self::result( $check, $subject, $findings ) ];
		}
		return $tests;
	}

	/**
	 * @param list<Finding> $findings
	 * @return array<string, mixed>
	 */
	private static function result( string $check, string $subject, array $findings ): array {
		[ $status, $label ] = match ( Finding::worst( $findings ) ) {
			/* translators: %s: what was checked, such as Queues. */
			Severity::Ok => [ 'good', __( 'Queuety found nothing wrong: %s', 'queuety' ) ],
			/* translators: %s: what was checked, such as Queues. */
			Severity::Warning => [ 'recommended', __( 'Queuety has a warning: %s', 'queuety' ) ],
			/* translators: %s: what was checked, such as Queues. */
			Severity::Fault => [ 'critical', __( 'Queuety found a fault: %s', 'queuety' ) ],
		};
		$paragraph = static fn ( Finding $finding ): string => '<p>' . esc_html( trim( "$finding->message $finding->fix" ) ) . '</p>';
		return [
			'test'        => "queuety_$check",
			'status'      => $status,
			'label'       => esc_html( sprintf( $label, $subject ) ),
			'badge'       => [ 'label' => 'Queuety', 'color' => 'blue' ],
			'description' => implode( array_map( $paragraph, $findings ) ),
			'actions'     => '',
		];
	}
}
