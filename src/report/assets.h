/* The files in report/assets, which the build turns into strings (see cmake/embed.cmake). */
#ifndef METE_REPORT_ASSETS_H
#define METE_REPORT_ASSETS_H

extern const char asset_page_css[];
extern const char asset_chart_css[];
extern const char asset_dashboard_css[];

extern const char asset_page_js[];
extern const char asset_line_chart_js[];
extern const char asset_gpu_map_js[];
extern const char asset_dashboard_js[];

#endif
