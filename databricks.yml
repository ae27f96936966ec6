# A Databricks Asset Bundle with a job that runs the pipeline every night. docs/cluster.md is the guide. To deploy it:
#   databricks bundle deploy --var dumps=/Volumes/... --var folder=/Volumes/... --var node_type=...
bundle:
  name: dtgrams

variables:
  dumps:
    description: A folder or glob of Reddit dumps, in a volume
  lake:
    description: The catalog and schema for the tables
    default: main.dtgrams
  folder:
    description: An empty folder in a volume, for reports, models and the lake's key
  node_type:
    description: A node type with at least 24 GiB of memory, and 6 for each core
  notify:
    description: The e-mail address that hears of a failed night
    default: ${workspace.current_user.userName}

artifacts:
  wheel:
    type: whl
    path: .
    build: python3 -m pip wheel --no-deps --wheel-dir dist .

resources:
  jobs:
    nightly:
      name: dtgrams nightly
      max_concurrent_runs: 1
      email_notifications:
        on_failure:
          - ${var.notify}
      schedule:
        quartz_cron_expression: 0 0 2 * * ?
        timezone_id: UTC
      tasks:
        - task_key: run
          max_retries: 1
          # The retry waits four minutes, because a killed run's lock on the tables takes up to three to expire.
          min_retry_interval_millis: 240000
          python_wheel_task:
            package_name: dtgrams
            entry_point: dtgrams
            parameters:
              - run
              - ${var.dumps}
              - --lake=${var.lake}
              - --folder=${var.folder}
              - --config=${workspace.file_path}/conf/nightly.toml
          libraries:
            - whl: ./dist/*.whl
          new_cluster:
            spark_version: 17.3.x-scala2.13
            node_type_id: ${var.node_type}
            num_workers: 4
            # Use dedicated compute. Shared and serverless compute give a task too little memory to unpack a dump.
            data_security_mode: SINGLE_USER
            spark_conf:
              # By default the JVM's heap takes nearly all of a node, but each ingest task needs 2.5 GiB outside it.
              spark.executor.memory: 8g
              spark.sql.parquet.columnarReaderBatchSize: "128"

targets:
  production:
    default: true
