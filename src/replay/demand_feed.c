#include "replay/demand_feed.h"

instant demand_feed_apply(const cluster *site, core *scheduler, instant now, bool beginning)
{
    instant next = NEVER;
    for (int index = 0; index < site->services.count; index++) {
        const service *each = &site->services.items[index];
        if (each->actual_demand.count == 0)
            continue;
        int64_t step = service_step_at(each, now);
        demand_correction real = {index, curve_value(&each->actual_demand, step),
                                  service_step_start(each, step + 1)};
        bool is_news = real.gpus != curve_value(&each->demand, step);
        if (is_news && (beginning || service_step_start(each, step) == now))
            core_apply(scheduler, &(event){EVENT_DEMAND_CHANGED, .demand = real}, now);
        next = min_i64(next, real.until);
    }
    return next;
}
