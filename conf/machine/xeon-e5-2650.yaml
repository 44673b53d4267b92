description: Intel Xeon E5-2650, a server of data=cloudsuite
