<?php

declare(strict_types=1);

namespace Queuety\Health;

/** What a check found, as plain text. */
final class Finding {
	private function __construct( public readonly Severity $severity, public readonly string $message, public readonly string $fix ) {}

	public static function ok( string $message ): self {
		return new self( Severity::Ok, $message, '' );
	}

	public static function warning( string $cause, string $fix ): self {
		return new self( Severity::Warning, $cause, $fix );
	}

	public static function fault( string $cause, string $fix ): self {
		return new self( Severity::Fault, $cause, $fix );
	}

	/** @param list<self> $findings */
	public static function worst( array $findings ): Severity {
		$has = static fn ( Severity $severity ): bool => in_array( $severity, array_column( $findings, 'severity' ), true );
		return $has( Severity::Fault ) ? Severity::Fault : ( $has( Severity::Warning ) ? Severity::Warning : Severity::Ok );
	}
}
