# An example job for a Databricks Asset Bundle: each night, score the reviews that are new.
# Runtimes from 17.3 on have no spark-submit task, so it starts from the wheel's entry point.
resources:
  jobs:
    score_reviews:
      name: Score new reviews
      schedule:
        quartz_cron_expression: "0 0 3 * * ?"
        timezone_id: UTC
      max_concurrent_runs: 1
      tasks:
        - task_key: score
          libraries:
            - whl: /Volumes/main/default/rsbe/rsbe-0.3.0-py3-none-any.whl
          python_wheel_task:
            package_name: rsbe
            entry_point: rsbe
            parameters:
              - score
              - --input=main.default.reviews
              - --output=main.default.review_scores
              - --model=/Volumes/main/default/rsbe/model
              - --append
              - --id-column=review_id
          new_cluster:
            spark_version: 17.3.x-cpu-ml-scala2.13
            node_type_id: m7a.2xlarge
            num_workers: 2
            data_security_mode: SINGLE_USER
