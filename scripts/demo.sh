#!/usr/bin/env bash
# Shows one workflow completing and one missing its deadline. Runs under with-site.sh.

source "$(dirname "$0")/lib/common.sh"

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

request() {
	env -i REQUEST_METHOD=GET HTTP_HOST=localhost REQUEST_URI="/?$1" QUERY_STRING="$1" \
		SCRIPT_FILENAME="$QUEUETY_SITE/index.php" cgi-fcgi -bind -connect "$QUEUETY_STACK/fpm.sock" </dev/null
}

# has_status <workflow id> <status>
has_status() {
	[[ $(wp eval "echo Queuety\\Queuety::workflow_status( $1 )->status->value;") == "$2" ]]
}

was_warned() {
	wp option get demo_warning &>/dev/null
}

cp "$root/scripts/demo/plugin.php" "$QUEUETY_SITE/wp-content/mu-plugins/demo.php"

echo "A PHP-FPM request dispatches the two workflows of scripts/demo/plugin.php."
response=$(request demo)
[[ $response =~ ([0-9]+)\ ([0-9]+)$ ]] || die "the request failed: $response"
prompt=${BASH_REMATCH[1]}
late=${BASH_REMATCH[2]}

printf '\n$ wp queuety work &\n'
wp queuety work &
worker=$!

wait_until 30 has_status "$prompt" completed || die "workflow $prompt did not complete"
show wp queuety workflow status "$prompt"

wait_until 30 has_status "$late" failed || die "workflow $late did not expire"
show wp queuety workflow status "$late"

wait_until 30 was_warned || die "the deadline handler did not run"
printf '\nIts on_deadline handler left this:'
show wp option get demo_warning
show wp queuety log --workflow="$late"

echo
kill "$worker"
wait "$worker"
