#!/usr/bin/env bash
# Runs PHPUnit in shards, side by side, and sums up their results.
# Each shard has a whole stack from with-site.sh, because tests stop the server and read its counters.
#
# Usage: in-shards.sh phpunit [arguments...]
#
# Reads    SHARDS         the most shards to start; 1 is plain PHPUnit
#          QUEUETY_TMP    where the stacks go; memory by default, if there is room

source "$(dirname "$0")/lib/common.sh"

(($#)) || die "usage: in-shards.sh phpunit [arguments...]"

# Much of a test is waiting, so there are more shards than cores.
shards=${SHARDS:-$(($(nproc) < 4 ? 2 * $(nproc) : 8))}
[[ $shards =~ ^[1-9][0-9]*$ ]] || die "SHARDS must be a positive number"

# Each test creates its tables, which on a disk takes longer than most tests do.
memory_has_room() {
	local free options
	read -r free options < <(findmnt --noheadings --bytes --output AVAIL,OPTIONS --mountpoint /dev/shm) &&
		[[ $options != *noexec* ]] && ((free > shards << 30))
}
if [[ ! ${QUEUETY_TMP:-} ]] && memory_has_room; then
	export QUEUETY_TMP=/dev/shm
fi

phpunit=("$root/scripts/with-site.sh" "$@")
((shards > 1)) || exec "${phpunit[@]}"

work=$(mktemp -d)
mkdir "$work/claims"
touch "$work/totals"
pids=()

clean_up() {
	trap '' INT TERM HUP
	jobs -p | xargs --no-run-if-empty kill 2>/dev/null
	wait
	rm -rf "$work"
}
trap 'set +e; clean_up' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

# has_begun <shard>
has_begun() {
	[[ -e $work/$1.latest ]] || has_ended "${pids[$1]}"
}

# Starts them in turn, so that the first test need not wait for every stack, and a short run makes few.
start_shards() {
	# Half of them go backwards, so the run ends in the middle, where the tests are short.
	local shard orders=(reverse default)
	for ((shard = 1; shard <= shards; shard++)); do
		QUEUETY_SHARDS=$work QUEUETY_LATEST_TEST=$work/$shard.latest \
			"${phpunit[@]}" --colors=never --order-by="${orders[shard % 2]}" </dev/null &>"$work/$shard.log" &
		pids[shard]=$!
		wait_until 900 has_begun "$shard" || die "shard $shard did not start: $(<"$work/$shard.log")"
		# A shard ends only when no test is left to claim.
		if has_ended "${pids[1]}" || has_ended "${pids[shard]}"; then break; fi
	done
}

show_progress() {
	local next=20
	while [[ $(jobs -pr) ]]; do
		sleep 0.5
		((SECONDS >= next)) || continue
		next=$((SECONDS + 20))
		echo "$(find "$work/claims" -mindepth 1 | wc -l) tests begun after $SECONDS s"
	done
}

# count <regular expression with a number in its first group>: the sum over the closing lines of all shards.
count() {
	sed -nE "s/$1.*/\1/p" "$work/totals" | awk '{ sum += $1 } END { print sum + 0 }'
}

# Prints each shard's report, and counts those that end without one.
report_shards() {
	local shard log
	for shard in "${!pids[@]}"; do
		log=$work/$shard.log
		if wait "${pids[shard]}"; then
			[[ -e $work/$shard.latest ]] || continue
		else
			status=1
		fi
		printf '\nShard %s\n' "$shard"
		if tail -n 1 "$log" | grep -aE '^(OK \(|Tests: )' >>"$work/totals"; then
			sed '1,/^Time: /d' "$log"
		else
			cat "$log"
			printf '\nThe shard ended early. Its last test: %s\n' "$(cat "$work/$shard.latest" 2>/dev/null || echo none)"
			((++broken))
		fi
	done
}

echo "PHPUnit on ${DB:-mariadb}, in up to $shards shards"
status=0
broken=0
start_shards
show_progress
report_shards

tests=$(count '^[^0-9]*([0-9]+)')
failed=$(($(count '.*Errors: ([0-9]+)') + $(count '.*Failures: ([0-9]+)') + $(count '.*Warnings: ([0-9]+)') + $(count '.*Risky: ([0-9]+)')))
skipped=$(($(count '.*Skipped: ([0-9]+)') + $(count '.*Incomplete: ([0-9]+)')))
printf '\n%s tests with %s assertions in %s s\n' "$tests" "$(count '^[^,]*,[^0-9]*([0-9]+)')" "$SECONDS"
echo "${DB:-mariadb}: $((tests - failed - skipped)) passed, $((failed + broken)) failed, $skipped skipped"
((tests + broken)) || die "no test was run"
((status + broken == 0))
