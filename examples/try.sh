#!/usr/bin/env bash
# Activates an example on the throwaway site, starts its sample run, and shows how far that gets.
# Usage: scripts/with-site.sh examples/try.sh <example>

set -euo pipefail

examples=$(realpath "$(dirname "$0")")
example=$(basename "${1:-}")
folder=$examples/$example
if [[ ! -f $folder/$example.php ]]; then
	echo "error: name one of the examples: $(basename -a "$examples"/*/ | xargs)" >&2
	exit 1
fi
namespace=$(sed -n 's/^namespace \(.*\);$/\1/p' "$folder/$example.php")

ln -s "$folder" "${QUEUETY_SITE:?run this under scripts/with-site.sh}/wp-content/plugins/$example"
wp plugin activate "$example"
id=$(wp eval "echo $namespace\\start_sample();")
wp queuety flush
wp queuety workflow status "$id"
