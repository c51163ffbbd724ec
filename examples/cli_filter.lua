-- A submit filter for racks of 18 nodes. The same file works as Slurm's cli_filter.lua.

local RACK, LARGEST_SEGMENT = 18, 16

function slurm_cli_pre_submit(options, offset)
    local segment = tonumber(options["segment"] or "")
    if segment and segment > LARGEST_SEGMENT and segment <= RACK then
        slurm.log_error("--segment=%d leaves a rack too few spare nodes; use --segment=%d",
                        segment, LARGEST_SEGMENT)
        return slurm.ERROR
    end
    return slurm.SUCCESS
end

-- Slurm requires these two. mete does not call them.

function slurm_cli_setup_defaults(options)
    return slurm.SUCCESS
end

function slurm_cli_post_submit(offset, job_id, step_id)
    return slurm.SUCCESS
end
