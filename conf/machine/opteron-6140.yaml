description: AMD Opteron 6140, a server of data=cloudsuite
