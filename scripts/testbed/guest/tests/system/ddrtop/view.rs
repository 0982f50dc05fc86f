// SPDX-License-Identifier: GPL-2.0

//! The live view, and what it costs.

use super::{terminal::Terminal, *};

const CTRL_C: &str = "\x03";

mod mp {
    use super::*;

    #[test]
    fn a_serial_console_shows_totals_history_and_masters() {
        let _rig = rig(&[]);
        let mut terminal = Terminal::start(&[]);
        terminal.screen_after(3.0);
        model::set("rate.write-bytes-73", 4_000_000_000);
        terminal.screen_after(2.0);
        let received = terminal.bytes_received;
        let screen = terminal.screen_after(2.0);
        println!("{screen}");

        let lines: Vec<&str> = screen.lines().collect();
        assert!(screen.is_ascii() && lines.len() == 24 && lines[0].starts_with("ddrtop: i.MX8MP"));
        let totals = [2500e6 / MIB, 5000e6 / MIB, 100.0 * 7.5 / 16.0, 16e9 / MIB];
        for (figure, expected) in numbers(&screen, "Read").into_iter().zip(totals) {
            assert_near("a total", figure, expected, TOTAL_TOLERANCE);
        }

        // Eight rows of 1000 MiB/s: first 2384 and 954 MiB/s, and at last 2384 and 4768.
        assert_eq!(numbers(lines[3], ""), [8000.0]);
        let bar = |column| {
            lines[3..11]
                .iter()
                .flat_map(|line| line.chars().nth(column))
                .collect::<String>()
        };
        assert_eq!([bar(76).trim(), bar(78).trim()], ["+##", "+++++##"]);

        assert!(lines[12].starts_with("MASTER") && lines[12].contains("~ estimate"));
        let masters = [
            ("npu", 4000e6),
            ("gpu3d", 1800e6),
            ("a53", 1200e6),
            ("lcdif1", 500e6),
        ];
        for (line, (name, bytes)) in lines[13..].iter().zip(masters) {
            let figures = numbers(line, name);
            assert_near(
                name,
                figures[0] + figures[1],
                bytes / MIB,
                ESTIMATE_TOLERANCE,
            );
            assert_near(name, figures[2], bytes / 75e6, ESTIMATE_TOLERANCE);
            assert_eq!(line.matches('~').count(), 3);
        }
        assert!(lines[23].starts_with("18 more"));

        let frame = terminal.bytes_received - received;
        report("bytes in a frame of ddrtop", frame);
        assert!(
            frame < 115_200 / 10 / 5,
            "a frame takes over 0.2 s at 115200 baud"
        );
        assert_eq!(terminal.end_with("q"), (Some(0), String::new()));
    }

    #[test]
    fn it_follows_the_size_of_the_window() {
        let _rig = rig(&[]);
        let mut terminal = Terminal::start(&["-i", "0.1"]);
        for (columns, rows, whole_table) in [(5, 2, false), (40, 12, false), (120, 60, true)] {
            terminal.screen_after(0.15);
            terminal.resize(columns, rows);
            let screen = terminal.screen_after(0.25);
            assert!(
                screen.starts_with("ddrt") && screen.lines().count() == rows.into(),
                "{screen}"
            );
            assert_eq!(screen.contains("sdma-pif"), whole_table, "{screen}");
        }
        assert_eq!(terminal.end_with(CTRL_C).0, Some(0));
    }

    #[test]
    fn ctrl_c_ends_a_command_and_leaves_the_summary() {
        let _rig = rig(&[]);
        let mut terminal = Terminal::start(&["--", "sleep", "9"]);
        assert_eq!(terminal.screen_after(0.3), "");
        let (status, screen) = terminal.end_with(CTRL_C);
        assert_eq!(status, Some(128 + 2));
        assert_mean_of_reads(&screen);
    }
}

/// An instruction takes a nanosecond. All of the guest's count, the kernel's idle work too.
#[test]
fn cost_is_under_a_hundredth_of_a_cpu() {
    let _rig = rig(&[]);
    let mut terminal = Terminal::start(&[]);
    terminal.screen_after(2.5);
    let percent = f64::from(model::instructions(|| sleep(4.0))) / 4e9 * 100.0;
    assert!(terminal.screen_after(0.0).contains("Read"));
    report("ddrtop's share of a CPU", format!("{percent:.2}%"));
    assert!(percent < 1.0);
}

#[test]
fn memory_does_not_grow() {
    let _rig = rig(&[]);
    let mut terminal = Terminal::start(&["-i", "0.1", "--csv", CSV]);
    let mut kib_after = |seconds| {
        (0..seconds * 4).for_each(|_| drop(terminal.screen_after(0.25)));
        let maps = fs::read_to_string(format!("/proc/{}/smaps_rollup", terminal.ddrtop.id()));
        numbers(&maps.unwrap(), "Anonymous:")[0]
    };
    let (warm, later) = (kib_after(10), kib_after(60));
    assert!(rows().len() > 690);
    report("ddrtop's own memory", format!("{later} KiB"));
    assert_eq!(later, warm);
}
