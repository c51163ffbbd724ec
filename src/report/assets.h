/* The files in report/assets, which the build turns into strings (see cmake/embed.cmake). */
#ifndef METE_REPORT_ASSETS_H
#define METE_REPORT_ASSETS_H

extern const char asset_page_css[];
extern const char asset_chart_css[];
extern const char asset_dashboard_css[];

extern const char asset_dygraph_min_js[]; /* from the system */

extern const char asset_page_js[];
extern const char asset_readout_js[];
extern const char asset_legend_js[];
extern const char asset_clock_js[];
extern const char asset_plot_input_js[];
extern const char asset_time_plot_js[];
extern const char asset_line_chart_js[];
extern const char asset_block_map_js[];
extern const char asset_plan_map_js[];
extern const char asset_marks_js[];
extern const char asset_policy_switch_js[];
extern const char asset_replay_data_js[];
extern const char asset_rack_map_js[];
extern const char asset_gpu_map_js[];
extern const char asset_tables_js[];
extern const char asset_account_views_js[];
extern const char asset_job_views_js[];
extern const char asset_lookup_js[];
extern const char asset_dashboard_js[];

#endif
