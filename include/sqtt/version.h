#ifndef SQTT_VERSION_H
#define SQTT_VERSION_H

#define SQTT_VERSION "0.2.0"

#endif
