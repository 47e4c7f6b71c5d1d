name: cgplan
description: Checks what a Kubernetes node will do with your pods, and shows what a pull request changes.
inputs:
  fixtures:
    description: Folders with fixtures in or below them, one to a line.
    default: .
  strict:
    description: With true, a warning fails the check too.
    default: "false"
  manifests:
    description: Files and folders to compare with the base for the job summary, one to a line. Without any, there is no summary.
    default: ""
  kubelet:
    description: The summary's kubelet settings, one file or preset to a line. The base is rendered with its own copy of a file.
    default: ""
  options:
    description: Further flags of cgplan diff, separated by spaces, such as --machine m6i.4xlarge --kubernetes 1.36.
    default: ""
  base:
    description: The commit to compare with. Without one, there is no summary.
    default: ${{ github.event.pull_request.base.sha }}
runs:
  using: composite
  steps:
    - name: Install cgplan
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/from-checkout.sh" --version'

    # Before the check, so that a pull request that fails it has a summary too.
    - name: Compare with the base
      if: inputs.manifests != '' && inputs.base != ''
      continue-on-error: true
      shell: bash
      env:
        MANIFESTS: ${{ inputs.manifests }}
        KUBELET: ${{ inputs.kubelet }}
        OPTIONS: ${{ inputs.options }}
        BASE: ${{ inputs.base }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        work=$(mktemp -d "$RUNNER_TEMP/cgplan.XXXXXX")
        trap 'rm -rf "$work"' EXIT
        compare() {
          local commit line kept= changed= args=() settings=() parents depth=()
          # The event can name an older base than the one that its checkout was merged with.
          parents=($(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p'))
          if [ "$BASE" = "$PULL_BASE" ] && [ "${parents[1]:-none}" = "$PULL_HEAD" ]; then BASE=${parents[0]}; fi
          # A depth would cut the history of a whole clone for later steps.
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then depth=(--depth=1); fi
          commit=$(git rev-parse -q --verify --end-of-options "$BASE^{commit}") ||
            { git fetch -q --no-tags "${depth[@]}" --end-of-options origin "$BASE" && commit=FETCH_HEAD; } || return 2
          # An index of its own leaves the checkout as it is.
          GIT_INDEX_FILE=$work/index git read-tree "$commit" || return 2
          GIT_INDEX_FILE=$work/index git checkout-index -a --prefix="$work/base/" || return 2
          read -r -d '' -a args <<<"$OPTIONS"
          while read -r line; do
            [ -n "$line" ] || continue
            # A chart's dependencies that an earlier step fetched are not in git, and the base may have others.
            if [ -f "$work/base/$line/Chart.yaml" ] && [ -n "$(git ls-files --others -- "$line/charts")" ]; then
              helm dependency build "$work/base/$line" </dev/null &>/dev/null
            fi
            # A path may be new or gone. One that neither side has is left for cgplan to refuse.
            if [ -e "$work/base/$line" ]; then args+=("$work/base/$line"); fi
            if [ -e "$line" ] || [ ! -e "$work/base/$line" ]; then args+=("--to=./$line"); kept=1; fi
          done <<<"$MANIFESTS"
          # Without --to, the base would be compared with itself.
          [ -n "$kept" ] || { echo 'Every path in the input "manifests" is gone.' >&2; return 2; }
          while read -r line; do
            [ -n "$line" ] || continue
            if [ -f "$work/base/$line" ]; then args+=("--kubelet=$work/base/$line")
            elif [ ! -f "$line" ]; then args+=("--kubelet=$line"); fi
            settings+=("--to-kubelet=$line")
            if [ -e "$line" ] || [ -e "$work/base/$line" ]; then cmp -s -- "$line" "$work/base/$line" || changed=1; fi
          done <<<"$KUBELET"
          # Any --to-kubelet makes the diff tell of a restart.
          if [ -n "$changed" ]; then args+=("${settings[@]}"); fi
          "$GITHUB_ACTION_PATH/scripts/from-checkout.sh" diff -o markdown "${args[@]}" </dev/null
        }
        # Messages quote the manifests, so the runner must obey nothing in them.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        status=0
        compare 2>&1 >"$work/summary" || status=$?
        # The runner drops a summary of over 1 MiB.
        if [ "$(wc -c <"$work/summary")" -gt 1000000 ]; then
          cat "$work/summary"
          printf '**This summary is cut short. The log has all of it.**\n\n' >>"$GITHUB_STEP_SUMMARY"
          head -c 1000000 "$work/summary" | LC_ALL=C sed '$d' >>"$GITHUB_STEP_SUMMARY"
        else
          cat "$work/summary" >>"$GITHUB_STEP_SUMMARY"
        fi
        echo "::$token::"
        if [ "$status" -gt 1 ]; then
          echo 'cgplan could not compare with the base. The log says why.' >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
        fi

    - name: Check
      shell: bash
      env:
        FIXTURES: ${{ inputs.fixtures }}
        STRICT: ${{ inputs.strict }}
      run: |
        args=(check -o github)
        case $STRICT in
          true) args+=(--strict) ;;
          false) ;;
          *) echo '::error::The input "strict" must be true or false.'; exit 2 ;;
        esac
        args+=(--)
        while read -r line; do
          if [ -n "$line" ]; then args+=("$line"); fi
        done <<<"$FIXTURES"
        "$GITHUB_ACTION_PATH/scripts/from-checkout.sh" "${args[@]}" </dev/null
