-- A record of version 1, which every release must open.
PRAGMA application_id = 1465077828;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE gpu_samples (gpu INTEGER REFERENCES gpus, time_s REAL, utilization_percent REAL, memory_traffic_percent REAL, memory_used_mib REAL, memory_reserved_mib REAL, memory_ours_mib REAL, memory_others_mib REAL, memory_free_mib REAL, power_w REAL, power_limit_w REAL, energy_j REAL, temperature_c REAL, core_clock_mhz REAL, memory_clock_mhz REAL, throttle_reasons INTEGER, pcie_sent_mib_s REAL, pcie_received_mib_s REAL, other_processes INTEGER);
INSERT INTO "gpu_samples" VALUES(0,-0.000209188,90.0,5.0,0.0,600.0,NULL,NULL,45468.0,200.0,350.0,159644158740.0,55.0,1980.0,2000.0,0,NULL,NULL,0);
INSERT INTO "gpu_samples" VALUES(0,0.03149927,90.0,5.0,900.0,600.0,900.0,0.0,44568.0,200.0,350.0,159644158760.0,55.0,1980.0,2000.0,0,1.0,8.0,0);
INSERT INTO "gpu_samples" VALUES(0,0.230825264,90.0,5.0,900.0,600.0,900.0,0.0,44568.0,200.0,350.0,159644158760.0,55.0,1980.0,2000.0,0,1.0,8.0,0);
INSERT INTO "gpu_samples" VALUES(0,0.430744292,90.0,5.0,900.0,600.0,900.0,0.0,44568.0,200.0,350.0,159644158760.0,55.0,1980.0,2000.0,0,1.0,8.0,0);
INSERT INTO "gpu_samples" VALUES(0,0.526747729,90.0,5.0,0.0,600.0,0.0,0.0,45468.0,200.0,350.0,159644158860.0,55.0,1980.0,2000.0,0,1.0,8.0,0);
CREATE TABLE gpus (gpu INTEGER PRIMARY KEY, uuid TEXT, name TEXT, vendor TEXT, vendor_index INTEGER, board TEXT,
                       pci_address TEXT, numa_node INTEGER, memory_total_mib REAL, power_method TEXT);
INSERT INTO "gpus" VALUES(0,'GPU-00c0ffee-1111-2222-3333-444444444444','NVIDIA L40S','NVIDIA',0,'GPU-00c0ffee-1111-2222-3333-444444444444','0000:01:00.0',NULL,46068.0,'a mean over one second');
CREATE TABLE host_samples (time_s REAL, processes INTEGER, cpu_s REAL, memory_mib REAL, read_mib REAL,
                               written_mib REAL);
INSERT INTO "host_samples" VALUES(0.030298787,1,0.02,10.390625,6.72260284423828125e-01,2.86102294921875e-06);
INSERT INTO "host_samples" VALUES(0.230400387,1,0.02,10.390625,6.72260284423828125e-01,2.86102294921875e-06);
INSERT INTO "host_samples" VALUES(0.430436302,1,0.02,10.390625,6.72260284423828125e-01,2.86102294921875e-06);
INSERT INTO "host_samples" VALUES(0.526319899,0,0.02,0.0,6.72260284423828125e-01,2.86102294921875e-06);
CREATE TABLE missing (gpu INTEGER REFERENCES gpus, quantity TEXT, from_s REAL, until_s REAL, reason TEXT);
INSERT INTO "missing" VALUES(0,'memory_ours_mib',-0.000209188,0.03149927,'it cannot be attributed: the driver lists no process of the job, which either holds no memory there or runs in a container where the driver gives the host''s pids');
INSERT INTO "missing" VALUES(0,'memory_others_mib',-0.000209188,0.03149927,'it cannot be attributed: the driver lists no process of the job, which either holds no memory there or runs in a container where the driver gives the host''s pids');
INSERT INTO "missing" VALUES(0,'pcie_sent_mib_s',-0.000209188,0.03149927,'it has not been read yet');
INSERT INTO "missing" VALUES(0,'pcie_received_mib_s',-0.000209188,0.03149927,'it has not been read yet');
CREATE TABLE notes (note TEXT);
CREATE TABLE run (name TEXT, command TEXT, host TEXT, wirespeed_version TEXT, started_unix_s REAL,
                      elapsed_s REAL, exit_status INTEGER, exit_signal INTEGER, monitor_cpu_s REAL);
INSERT INTO "run" VALUES('run','job','node','0.1.0',1.79822079379487395284e+09,0.526158472,0,NULL,4.65300000000000088529e-03);
CREATE TABLE stages (name TEXT, on_gpu INTEGER, start_s REAL, end_s REAL, calls INTEGER, timed_calls INTEGER,
                         busy_s REAL, longest_s REAL, bytes INTEGER);
INSERT INTO "stages" VALUES('frame',0,0.1,0.4,2,2,0.3,0.2,0);
CREATE VIEW frames AS SELECT end_s AS time_s, calls AS frames FROM stages WHERE name = 'frame' AND NOT on_gpu;
COMMIT;
