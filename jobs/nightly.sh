#!/usr/bin/env bash
# One night, stage by stage, for cron or any other scheduler:  jobs/nightly.sh LAKE CONFIG INPUT...
# SUBMIT is the spark-submit command with your cluster's options. METRICS names a file for Prometheus, if you want one.
set -u
lake=$1 config=$2
shift 2
jobs=$(dirname "$0")

# Status 2 is a wrong call or setting, which no retry mends. A killed job's lock lapses within three minutes.
submit() {
    local job=$1 attempt status
    shift
    for attempt in 1 2 3; do
        ${SUBMIT:-spark-submit} "$jobs/${job}_job.py" "$@" --lake "$lake" --config "$config" && return
        status=$?
        if [ $status = 2 ] || [ $attempt = 3 ]; then return $status; fi
        sleep "${RETRY_SECONDS:-200}"
    done
}

if [ -n "${METRICS:-}" ]; then trap 'dtgrams status --lake "$lake" --metrics "$METRICS"' EXIT; fi

# One broken dump must not hold up the others. The last job names it again, and fails the night.
submit ingest "$@"
if [ $? = 2 ]; then exit 2; fi
for stage in select translate parse count weight evaluate; do
    submit $stage || exit
done
# This skips the stages that are done, writes the report, and compacts the tables when that is due.
submit run "$@"
