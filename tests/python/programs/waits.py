"""Waits in each of Python's ways in turn. Usage: python3 waits.py [FUNCTION...]"""

import asyncio
import concurrent.futures
import multiprocessing
import queue
import subprocess
import sys
import threading
import time

SECONDS = 0.08


def nap():
    time.sleep(SECONDS)


def take_lock():
    table_lock = threading.Lock()
    table_lock.acquire()
    threading.Timer(SECONDS, table_lock.release).start()
    with table_lock:
        pass


def take_job():
    jobs = queue.Queue()
    threading.Timer(SECONDS, jobs.put, [1]).start()
    jobs.get()


def bystander():
    time.sleep(2 * SECONDS)


def dawdle():
    time.sleep(SECONDS)


def join_thread():
    threads = [threading.Thread(target=target, daemon=True)
               for target in (bystander, dawdle, bystander)]
    for thread in threads:
        thread.start()
    threads[1].join()


def run_child():
    subprocess.run(["sleep", str(SECONDS)], capture_output=True)


def poll_child():
    subprocess.Popen(["sleep", str(SECONDS)]).wait(timeout=60)


def serve():
    asyncio.run(asyncio.sleep(SECONDS))


def use_pools():
    context = multiprocessing.get_context("fork")
    with context.Pool(2) as pool, concurrent.futures.ThreadPoolExecutor(2) as threads:
        pool.map(abs, [1, 2])
        list(threads.map(abs, [1, 2]))
        time.sleep(SECONDS)


def count():
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        sum(range(3000))


def rival():
    count()


def contend():
    thread = threading.Thread(target=rival)
    thread.start()
    count()
    thread.join()


for name in sys.argv[1:] or ["use_pools", "nap", "take_lock", "take_job", "join_thread",
                             "run_child", "poll_child", "serve", "contend"]:
    globals()[name]()
