// SPDX-License-Identifier: GPL-2.0

//! The signals that are wired to DDRPERFM. A dash is an input with nothing on it.

/// One line for each value of SEL, and one column for each counter.
pub const MP1: &str = "
    perf_op_is_rd perf_op_is_wr perf_op_is_activate ctl_idle
    perf_hpr_req_with_no_credit perf_lpr_req_with_no_credit - cactive_ddrc
    perf_op_is_enter_powerdown perf_op_is_refresh perf_selfresh_mode dfi_lp_req
    perf_hpr_xact_when_critical perf_lpr_xact_when_critical perf_wr_xact_when_critical dfi_lp_req";

/// In the order of their codes, four to a line.
pub const MP2: &str = "
    dfi_is_act dfi_is_prepb dfi_is_preab dfi_is_rd
    dfi_is_rda - dfi_is_wr dfi_is_wra
    - dfi_is_mwr dfi_is_mwra -
    dfi_is_mrw dfi_is_mrr dfi_is_refpb dfi_is_refab
    dfi_is_mpc - - -
    - - - -
    - - - -
    - - - -
    perf_op_is_act perf_op_is_rd perf_op_is_wr perf_op_is_mwr
    perf_op_is_ref perf_op_is_crit_ref perf_op_is_spec_ref perf_op_is_zqcal
    perf_op_is_enter_powdn perf_op_is_enter_selfref perf_op_is_pre perf_op_is_pre_for_rdwr
    perf_op_is_pre_for_others perf_op_is_rd_activate - -
    perf_hpr_req_with_nocredit perf_lpr_req_with_nocredit perf_hpr_xact_when_critical perf_lpr_xact_when_critical
    perf_wr_xact_when_critical perf_rdwr_transitions perf_war_hazard perf_raw_hazard
    perf_waw_hazard - perf_rank perf_read_bypass
    perf_act_bypass perf_window_limit_reached_rd perf_window_limit_reached_wr -";

/// MP2 codes below this one depend on DRAMINF.
pub const MP2_DFI_END: usize = 32;
