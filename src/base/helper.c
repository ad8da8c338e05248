#include "base/helper.h"

#include "base/threads.h"

static void *serve(void *argument) {
    Helper *helper = argument;
    pthread_mutex_lock(&helper->lock);
    while (helper->work || !helper->is_stopping) {
        if (!helper->work) {
            pthread_cond_wait(&helper->changed, &helper->lock);
            continue;
        }
        pthread_mutex_unlock(&helper->lock);
        helper->work(helper->data);
        pthread_mutex_lock(&helper->lock);
        helper->work = NULL;
        pthread_cond_signal(&helper->changed);
    }
    pthread_mutex_unlock(&helper->lock);
    return NULL;
}

void helper_begin(Helper *helper, void (*work)(void *data), void *data) {
    if (!helper->has_thread) {
        *helper = (Helper){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
        if (!(helper->has_thread = thread_start(&helper->thread, serve, helper))) {
            work(data);
            return;
        }
    }
    pthread_mutex_lock(&helper->lock);
    helper->work = work;
    helper->data = data;
    pthread_cond_signal(&helper->changed);
    pthread_mutex_unlock(&helper->lock);
}

void helper_wait(Helper *helper) {
    if (!helper->has_thread)
        return;
    pthread_mutex_lock(&helper->lock);
    while (helper->work)
        pthread_cond_wait(&helper->changed, &helper->lock);
    pthread_mutex_unlock(&helper->lock);
}

void helper_stop(Helper *helper) {
    if (!helper->has_thread)
        return;
    pthread_mutex_lock(&helper->lock);
    helper->is_stopping = true;
    pthread_cond_signal(&helper->changed);
    pthread_mutex_unlock(&helper->lock);
    pthread_join(helper->thread, NULL);
    helper->has_thread = false;
}
