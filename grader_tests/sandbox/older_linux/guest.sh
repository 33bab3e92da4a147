# What the guest checks. It ends by powering off, and only its last line says that all passed.
set -euo pipefail
trap 'echo o > /proc/sysrq-trigger; read -r -t 60' EXIT
export PATH=/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
echo 1 > /proc/sys/kernel/yama/ptrace_scope  # as on Ubuntu
tests=grader_tests/sandbox
# Each of these would take 20 s here, and none depends on the version of Linux.
left_out="imitated or variables or relative or with_no_sandbox_one or cannot_confine or windows"

check() {
    local user=$1 python=("$PYTHON")
    [ "$user" = root ] || python+=("$tests/as_nobody.py")
    export HOME="/tmp/$user"
    cp -a /tmp/class "$HOME"
    chown -R "$user" "$HOME"
    "${python[@]}" -m pytest -v --tb=short --color=no -p no:cacheprovider --durations=5 \
        --confcutdir=$tests -k "not ($left_out)" $tests
    "${python[@]}" $tests/older_linux/grade.py "$HOME/course" "$HOME/scores.csv"
    diff "$HOME/expected.csv" "$HOME/scores.csv"
}

cd "$CHECKOUT"
echo "Linux $(uname -r), with Landlock's ABI $ABI"
"$PYTHON" -c "from nbcloze.sandbox import landlock; assert landlock.version() == $ABI"
jobs=()
for user in root nobody; do
    (check $user 2>&1 | sed -u "s/^/$user: /") &
    jobs+=($!)
done
failed=0
for job in "${jobs[@]}"; do wait "$job" || failed=1; done
[ $failed = 0 ]
echo "older-linux: all passed"
