// SPDX-License-Identifier: GPL-2.0

//! `ddrtop -- COMMAND` stays out of the command's way.

use super::*;

#[test]
fn streams_and_status_pass_through() {
    let _rig = rig(&[]);
    let ended = run("echo in | ddrtop -- sh -c 'cat; echo $0; exit 7' --csv");
    assert_eq!(
        (ended.status, ended.stdout.as_str()),
        (Some(7), "in\n--csv\n")
    );
    assert_eq!(run("ddrtop -- sh -c 'kill -KILL $$'").status, Some(128 + 9));
    let cpus = "grep Cpus_allowed: /proc/self/status";
    assert_eq!(run(&format!("ddrtop -- {cpus}")).stdout, sh(cpus));
    assert_refused(
        "ddrtop -- nothing-of-the-kind",
        127,
        &["nothing-of-the-kind", "name"],
    );
    assert_refused("ddrtop -- /proc/version", 126, &["/proc/version", "mode"]);
}

#[test]
fn a_signal_reaches_it_and_the_summary_follows() {
    let _rig = rig(&[]);
    for (signal, number) in [("INT", 2), ("TERM", 15)] {
        let ddrtop = start("-- sleep 9");
        sleep(0.5);
        assert_eq!(interrupt(ddrtop, signal), Some(128 + number));
        let summary = fs::read_to_string("/tmp/stderr").unwrap();
        assert_mean_of_reads(&summary);
    }
}

#[test]
fn it_outlives_a_full_disk() {
    let _rig = rig(&[]);
    let ended = run(&format!(
        "ulimit -f 1; ddrtop -i 0.1 --csv {CSV} -- sh -c 'sleep 2; echo done'"
    ));
    assert_eq!(
        (ended.status, ended.stdout.as_str()),
        (Some(TROUBLE), "done\n")
    );
    assert!(ended.stderr.contains("make room"), "{ended:?}");
}

#[test]
fn a_reader_may_leave() {
    let _rig = rig(&[]);
    let ended = run("set -o pipefail; ddrtop -i 0.1 | head -n 3");
    assert_eq!((ended.status, ended.stderr.as_str()), (Some(0), ""));
}
