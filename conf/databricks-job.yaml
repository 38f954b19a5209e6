# An example job for a Databricks Asset Bundle: each night, score the new reviews, investigate them all, and write
# the moderators' page. Runtimes from 17.3 on have no spark-submit task, so it starts from the wheel's entry point.
resources:
  jobs:
    score_reviews:
      name: Score and investigate reviews
      schedule:
        quartz_cron_expression: "0 0 3 * * ?"
        timezone_id: UTC
      max_concurrent_runs: 1
      job_clusters:
        - job_cluster_key: reviews
          new_cluster:
            spark_version: 17.3.x-cpu-ml-scala2.13
            node_type_id: m7a.2xlarge
            num_workers: 2
            data_security_mode: SINGLE_USER
            # These nodes have no disk of their own.
            aws_attributes:
              ebs_volume_type: GENERAL_PURPOSE_SSD
              ebs_volume_count: 1
              ebs_volume_size: 100
      tasks:
        - task_key: score
          job_cluster_key: reviews
          libraries: &wheel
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
        - task_key: investigate
          depends_on:
            - task_key: score
          job_cluster_key: reviews
          libraries: *wheel
          python_wheel_task:
            package_name: rsbe
            entry_point: rsbe
            parameters:
              - investigate
              - --input=main.default.review_scores
              - --output=main.default.review_risk
              - --cases=main.default.review_cases
              - --overwrite
        - task_key: report
          depends_on:
            - task_key: investigate
          job_cluster_key: reviews
          libraries: *wheel
          python_wheel_task:
            package_name: rsbe
            entry_point: rsbe
            parameters:
              - report
              - --input=main.default.review_risk
              - --output=/Volumes/main/default/rsbe/report.html
              - --summary=/Volumes/main/default/rsbe/summary.json
              - --overwrite
