<?php

declare(strict_types=1);

namespace QueuetyBench;

/** One line of the table. */
final class Row {
	private const FORMAT = "%-44s %8s %17s %15s %7s  %s\n";

	/** @param float|null $other What the figure is compared with: the peer's, unless the note names something else. */
	public function __construct(
		private readonly string $work,
		private readonly int $size,
		private readonly float $figure,
		private readonly string $unit,
		private readonly ?float $other = null,
		private readonly string $note = ''
	) {}

	public static function heading(): string {
		return sprintf( self::FORMAT, 'Work', 'Size', 'Native', 'Compared with', 'Ratio', 'Note' );
	}

	public function __toString(): string {
		$figure = self::number( $this->figure ) . ' ' . str_pad( $this->unit, 9 );
		[ $other, $ratio ] = [ '', '' ];
		if ( null !== $this->other ) {
			$other = self::number( $this->other );
			$ratio = self::number( 'ms' === $this->unit ? $this->other / $this->figure : $this->figure / $this->other ) . 'x';
		}
		return rtrim( sprintf( self::FORMAT, $this->work, number_format( $this->size ), $figure, $other, $ratio, $this->note ) ) . "\n";
	}

	private static function number( float $value ): string {
		return number_format( $value, $value < 10 ? 2 : ( $value < 100 ? 1 : 0 ) );
	}
}
