<?php

declare(strict_types=1);

namespace QueuetyTests\Conversion\Handlers;

use DomainException;
use QueuetyTests\Support\Gate;

final class Flaky extends Traced {
	public function handle( array $state ): array {
		return Gate::is_open( 'fixed' ) ? parent::handle( $state ) : throw new DomainException( 'boom' );
	}
}
