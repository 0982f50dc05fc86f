// SPDX-License-Identifier: GPL-2.0

//! `--csv` and `--plot`

use super::*;

const SVG: &str = "/tmp/ddrtop.svg";

struct Picture {
    texts: Vec<String>,
    /// The highest and the lowest pixel of each band, from the bottom up.
    bands: Vec<[f64; 2]>,
}

impl Picture {
    fn read() -> Self {
        let svg = fs::read_to_string(SVG).unwrap();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let tagged = |tag| {
            document
                .descendants()
                .filter(move |node| node.has_tag_name(tag))
        };
        let bands = tagged("polygon").map(|node| {
            let points = node.attribute("points").unwrap().split_whitespace();
            let heights = points.map(|point| point.split_once(',').unwrap().1.parse().unwrap());
            [
                heights.clone().fold(f64::MAX, f64::min),
                heights.fold(0.0, f64::max),
            ]
        });
        Self {
            texts: tagged("text")
                .map(|node| node.text().unwrap().trim().to_owned())
                .collect(),
            bands: bands.collect(),
        }
    }
}

/// Under steady traffic, each band lies on the last and is as high as its rate.
#[track_caller]
fn assert_stacked(bands: &[[f64; 2]], rates: &[f64]) {
    assert_eq!(bands.len(), rates.len());
    let pixels_per_rate = (bands[0][1] - bands[0][0]) / rates[0];
    for (n, [top, bottom]) in bands.iter().enumerate().skip(1) {
        assert_near("a band", bottom - top, rates[n] * pixels_per_rate, 0.03);
        assert!((bottom - bands[n - 1][0]).abs() <= 1.0, "{bands:?}");
    }
}

mod with_masters {
    use super::*;

    const ROWS_IN_AN_INTERVAL: usize = 1 + 28;

    #[test]
    fn ctrl_c_leaves_whole_files_that_add_up() {
        let _rig = rig(&[("traffic", 0)]);
        let before = truth("total");
        let ddrtop = start(&format!("--csv {CSV} --plot {SVG}"));
        sleep(0.5);
        model::set("traffic", 1);
        sleep(2.3);
        model::set("traffic", 0);
        assert_eq!(interrupt(ddrtop, "INT"), Some(0));

        let rows = rows();
        assert_eq!(rows.len(), 2 * ROWS_IN_AN_INTERVAL);
        let totals = rows.iter().filter(|row| row.master == "total");
        let read = totals.map(|row| row.seconds * row.rates[0].unwrap()).sum();
        assert_near(
            "MiB read",
            read,
            truth("total")[0] - before[0],
            TOTAL_TOLERANCE,
        );
        assert!(Picture::read().texts.contains(&"total".to_owned()));
    }

    #[test]
    fn a_full_disk_leaves_whole_intervals() {
        let _rig = rig(&[]);
        assert_refused(
            "ddrtop --csv /dev/full",
            TROUBLE,
            &["No space", "make room"],
        );
        // The guest has no disk to fill, but a limit cuts a write short in the same way.
        assert_refused(
            &format!("ulimit -f 6; ddrtop -i 0.1 --csv {CSV}"),
            TROUBLE,
            &[CSV, "make room"],
        );
        assert_eq!(rows().len(), 2 * ROWS_IN_AN_INTERVAL);
    }

    #[test]
    fn the_plot_stacks_the_masters() {
        let _rig = rig(&[]);
        sh(&format!("ddrtop -n 2 -i 0.2 -m a53,gpu3d --plot {SVG}"));
        let Picture { texts, bands } = Picture::read();
        assert!(
            texts.ends_with(&["total", "other", "~a53", "~gpu3d"].map(String::from)),
            "{texts:?}"
        );
        // The display is not chosen, so it is the rest.
        assert_stacked(&bands, &[1800.0, 1200.0, 500.0]);
    }
}

mod without_masters {
    use super::*;

    #[test]
    fn a_command_stays_text_in_the_plot() {
        let _rig = rig(&[]);
        sh(&format!("ddrtop --plot {SVG} -- true '</text><a>&\x07é'"));
        assert!(Picture::read().texts[0].ends_with(": true </text><a>& é"));
    }

    #[test]
    fn reads_and_writes_are_stacked() {
        let _rig = rig(&[]);
        sh(&format!("ddrtop -n 1 --plot {SVG}"));
        let Picture { texts, bands } = Picture::read();
        assert!(
            texts.ends_with(&["total", "write", "read"].map(String::from)),
            "{texts:?}"
        );
        assert_stacked(&bands, &truth("rate"));
    }
}
