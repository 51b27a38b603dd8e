# Include this from .gitlab-ci.yml. RECEIPT_IMAGE names an image with git, git-receipt and the project's toolchain.
#
# Both jobs are in the stage .post, which every project has. GitLab makes no pipeline for such jobs alone, so
# they join the project's pipelines, and never start a merge request pipeline that lacks the project's own jobs.

variables:
  RECEIPT_IMAGE: ""
  # The path of this project, so that a pipeline in a fork can find its policy.
  RECEIPT_PROJECT: PROJECT_PATH
  # The address of a separate repository for receipts, if there is one.
  RECEIPT_REPOSITORY: ""

# Judges a commit by its receipts, replays a sample of them, and runs the checks that they do not prove.
# It runs the project's code, and gets no secret.
receipts:
  stage: .post
  needs: []
  image: $RECEIPT_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH
  variables:
    GIT_STRATEGY: clone
    RECEIPT_SAMPLE: "10"
  script:
    - |
      export RECEIPT_RESULTS="$CI_PROJECT_DIR/receipts-out"
      export RECEIPT_BASE="${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}"
      # Nobody has run the commit of a merged-results pipeline. That of a merge train is what will land.
      export RECEIPT_COMMIT_ID="${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      [ "${CI_MERGE_REQUEST_EVENT_TYPE-}" != merge_train ] || RECEIPT_COMMIT_ID=$CI_COMMIT_SHA
      rm -rf "$RECEIPT_RESULTS"
      # shellcheck disable=SC2016 # git expands it
      git config "credential.$CI_SERVER_URL.helper" '!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f'
      # A fork's pipeline runs in the fork, whose branches hold the fork's own policy.
      project=${CI_MERGE_REQUEST_PROJECT_URL:-$CI_SERVER_URL/${RECEIPT_PROJECT:-$CI_PROJECT_PATH}}
      source=${CI_MERGE_REQUEST_SOURCE_PROJECT_URL:-$CI_PROJECT_URL}
      if [ "$source" != "$project" ]; then
        export RECEIPT_FORK="$source.git"
        git remote set-url origin "$project.git"
      fi
      [ "${CI_COMMIT_BRANCH-}" != "$CI_DEFAULT_BRANCH" ] || export RECEIPT_HAS_LANDED=true
    - |
      SCRIPT fetch
    - |
      SCRIPT test
  artifacts:
    when: always
    expire_in: 1 week
    paths: [receipts-out]

# Signs and pushes what that job has made, and posts the statuses. It holds the key, so it runs none of the
# project's code, and takes none of the project's defaults. A merge request defines its own pipeline, and gets no key.
receipts-record:
  stage: .post
  needs: [receipts]
  image: $RECEIPT_IMAGE
  inherit:
    default: false
    variables: [RECEIPT_IMAGE, RECEIPT_REPOSITORY]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: always
  environment:
    name: receipts
    action: access
  variables:
    GIT_STRATEGY: none
  script:
    - |
      export RECEIPT_RESULTS="$CI_PROJECT_DIR/receipts-out" RECEIPT_BASE="$CI_DEFAULT_BRANCH" RECEIPT_COMMIT_ID="$CI_COMMIT_SHA"
      export RECEIPT_HAS_LANDED=true RECEIPT_FORGE=gitlab RECEIPT_FORGE_URL="$CI_SERVER_URL" RECEIPT_LINK="$CI_PIPELINE_URL"
      # The other job's artifacts are unpacked over the project folder, so the clone goes elsewhere.
      cd "$(mktemp -d)" || exit
      git init --quiet
      git remote add origin "$CI_PROJECT_URL.git"
      # shellcheck disable=SC2016 # git expands it
      git config "credential.$CI_SERVER_URL.helper" '!f() { echo username=receipts; echo "password=$GIT_RECEIPT_TOKEN"; }; f'
    - |
      SCRIPT fetch
    - |
      SCRIPT record
