#!/usr/bin/env bash
# Runs the pipeline as one Spark job for each stage, for cron or any other scheduler.
#
# Usage: jobs/nightly.sh LAKE CONFIG INPUT...
#
# Environment:
#   SUBMIT         the spark-submit command, with your cluster's options
#   METRICS        a file to write Prometheus metrics to at the end, if you want one
#   RETRY_SECONDS  how long to wait before a failed job is tried again
set -u
lake=$1
config=$2
shift 2
jobs_folder=$(dirname "$0")

max_attempts=3
# dtgrams exits with this status for a wrong call or setting, which no retry can mend.
wrong_call_status=2
# A killed job's lock on the lake lapses within three minutes, so the default is a little longer.
retry_seconds=${RETRY_SECONDS:-200}

# Submits one job with retries, and returns the status of its last attempt:  submit JOB [ARGUMENT...]
submit() {
    local job=$1 attempt status
    shift
    for ((attempt = 1; ; attempt++)); do
        ${SUBMIT:-spark-submit} "$jobs_folder/${job}_job.py" "$@" --lake "$lake" --config "$config"
        status=$?
        if [ $status = 0 ] || [ $status = $wrong_call_status ] || [ $attempt = $max_attempts ]; then
            return $status
        fi
        sleep "$retry_seconds"
    done
}

if [ -n "${METRICS:-}" ]; then
    trap 'dtgrams status --lake "$lake" --metrics "$METRICS"' EXIT
fi

# One broken dump must not hold up the others, so the script goes on if ingest fails. The last job reports that dump
# again, and makes the script fail.
submit ingest "$@"
if [ $? = $wrong_call_status ]; then
    exit $wrong_call_status
fi
for stage in select translate parse count weight encode evaluate; do
    submit $stage || exit
done
# This skips the stages that are done, writes the report, and compacts the tables when that is due.
submit run "$@"
