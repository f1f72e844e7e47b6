// The page works without this. It asks before a cancel, and hides the extension's fields until they apply.
document.querySelectorAll( '.queuety form[method="post"]' ).forEach( ( form ) => {
	const bulkAction = () => form.elements.namedItem( 'action' )?.value ?? '';

	form.addEventListener( 'submit', ( event ) => {
		const action = 'single' === event.submitter?.name ? event.submitter.value : bulkAction();
		if ( 'cancel' === action.split( ':' )[ 1 ] && ! window.confirm( form.dataset.confirmCancel ) ) {
			event.preventDefault();
		}
	} );

	const extension = form.querySelector( '.tablenav .queuety-extension' );
	if ( extension ) {
		const update = ( action ) => ( extension.hidden = 'workflow:extend' !== action );
		form.querySelectorAll( '.bulkactions select' ).forEach( ( select ) => select.addEventListener( 'change', () => update( select.value ) ) );
		update( bulkAction() );
	}
} );
