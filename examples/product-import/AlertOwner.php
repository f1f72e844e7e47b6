<?php

declare(strict_types=1);

namespace QueuetyExamples\ProductImport;

final class AlertOwner {
	/** @param array{feed: string, imported: int} $state */
	public function handle( array $state ): void {
		wp_mail(
			get_option( 'admin_email' ),
			'The product import missed its deadline',
			sprintf( 'It stopped after %d products of %s.', $state['imported'], basename( $state['feed'] ) )
		);
	}
}
