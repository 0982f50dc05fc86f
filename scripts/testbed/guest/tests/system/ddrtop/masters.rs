// SPDX-License-Identifier: GPL-2.0

//! The masters of the i.MX8MP.

use super::*;

/// Names, and the IDs that perf's metrics give them.
const IDS: &str = "
    a53 00 supermix 2f dsp 41 sdma2-per 62 sdma2-burst 63 sdma3-per 64 sdma3-burst 65 sdma-pif 66
    lcdif1 68 lcdif2 69 isi1 6a isi2 6b isi3 6c isp1 6d isp2 6e dewarp 6f gpu3d 70 gpu2d 71 npu 73
    hdmi-hrv-mwr 74 hdmi-lcdif 75 hdmi-hdcp 76 usb1 78 usb2 79 pcie 7a vpu1 7c vpu2 7d vpu3 7e";

/// Gives each direction of each master a rate 5% above the last, and returns them in MiB/s.
fn load_every_master() -> Vec<(&'static str, [f64; 2])> {
    let mut rate = 20_000_000;
    let words: Vec<&str> = IDS.split_whitespace().collect();
    let masters = words.chunks(2).map(|pair| {
        let rates = ["read", "write"].map(|direction| {
            rate += rate / 20;
            model::set(&format!("rate.{direction}-bytes-{}", pair[1]), rate);
            rate as f64 / MIB
        });
        (pair[0], rates)
    });
    masters.collect()
}

#[test]
fn each_is_estimated_in_each_interval() {
    let _rig = rig(&[]);
    let masters = load_every_master();
    for interval in ["2s", "100ms"] {
        sh(&format!("ddrtop -n 2 -i {interval} --csv {CSV}"));
        let (rows, mut worst) = (rows(), [0f64; 2]);
        assert_eq!(rows.len(), 2 * (1 + masters.len()));
        let total = [0, 1].map(|n| masters.iter().map(|(_, rates)| rates[n]).sum());
        for (name, rates) in masters.iter().chain([&("total", total)]) {
            let own: Vec<&Row> = rows.iter().filter(|row| row.master == *name).collect();
            assert_eq!(own.len(), 2, "{name}");
            for (row, n) in own.iter().flat_map(|row| [(row, 0), (row, 1)]) {
                assert_eq!(row.is_estimate, *name != "total");
                let (rate, kind) = (row.rates[n].unwrap(), usize::from(row.is_estimate));
                assert_near(
                    name,
                    rate,
                    rates[n],
                    [TOTAL_TOLERANCE, ESTIMATE_TOLERANCE][kind],
                );
                worst[kind] = worst[kind].max(100.0 * (rate / rates[n] - 1.0).abs());
            }
        }
        let what = format!("ddrtop's worst errors at {interval} on {}", module());
        report(
            &what,
            format!("totals {:.4}%, masters {:.2}%", worst[0], worst[1]),
        );
    }
}

#[test]
fn chosen_ones_are_ranked_and_marked() {
    let _rig = rig(&[]);
    let summary = sh("ddrtop --master ' A53, GPU3D;a53' -m HDMI_lcdif -- sleep 0.5");
    let named = summary.lines().filter(|line| line.contains(" ~"));
    let names: Vec<&str> = named.flat_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, ["gpu3d", "a53"], "{summary}");
    let expected = [1800e6 * 0.5, 1200e6, 600e6];
    for (figure, bytes) in numbers(&summary, "gpu3d").into_iter().zip(expected) {
        assert_near("gpu3d", figure, bytes / MIB, ESTIMATE_TOLERANCE);
    }
    assert!(!summary.contains("no turn"), "{summary}");
}

#[test]
fn a_tenth_of_a_second_gives_each_a_turn_and_less_leaves_gaps() {
    let _rig = rig(&[]);
    let gaps = |seconds| {
        let summary = sh(&format!("ddrtop --csv {CSV} -- sleep {seconds}"));
        let gaps = rows()
            .iter()
            .flat_map(|row| row.rates)
            .filter(Option::is_none)
            .count();
        assert_eq!(summary.contains("had no turn"), gaps > 0, "{summary}");
        gaps
    };
    assert_eq!(gaps(0.1), 0);
    // Half of the 56 turns, less those that pass while the command starts.
    assert!((20..=28).contains(&gaps(0.05)));
}
