-- Put this and mete_gate.lua beside slurm.conf, and set JobSubmitPlugins=lua there.
--
-- A site that has a job_submit.lua keeps it: add the first line below, and end each of its two
-- functions with the gate's call where it now returns slurm.SUCCESS. The gate must come last, since
-- it needs the job's final partition.

local mete = dofile("/etc/slurm/mete_gate.lua")("/var/lib/mete")

function slurm_job_submit(job, partitions, uid)
    return mete.submit(job, partitions, uid)
end

function slurm_job_modify(change, record, partitions, uid)
    return mete.modify(change, record, partitions, uid)
end
