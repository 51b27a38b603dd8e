include:
  - local: .gitlab/receipts.yml

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

# GitLab makes a pipeline only if it has a job outside the stages .pre and .post.
receipts:
  stage: test
